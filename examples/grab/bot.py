"""A player who grabs each coin after a human reaction time. All are equally quick."""

import random
import socket
import time

from common import PORT, EventLog, now


def join(link: socket.socket, name: str) -> None:
    """Knocks until the server, which may not be up yet, answers."""
    link.settimeout(0.3)
    while True:
        try:
            link.send(f"join {name}".encode())
            link.recv(100, socket.MSG_PEEK)
        except (TimeoutError, ConnectionRefusedError):
            time.sleep(0.1)
        else:
            link.settimeout(None)
            return


def main() -> None:
    name = socket.gethostname()
    log = EventLog(name)
    reactions = random.Random(name)
    link = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    link.connect(("server", PORT))
    join(link, name)
    while True:
        match link.recv(100).decode().split():
            case ["coin", coin]:
                shown = now()
                log.write("receive", name, update=coin)
                time.sleep(reactions.uniform(0.150, 0.200))
                log.write("send", name, action=coin, update=coin)
                link.send(f"grab {coin} {now() - shown}".encode())
            case ["result", result]:
                log.write("receive", name, update=result)


if __name__ == "__main__":
    main()
