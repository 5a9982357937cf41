//! QUIC set up to carry timed messages without adding delays of its own.

use std::any::Any;
use std::sync::Arc;
use std::time::{Duration, Instant};

use quinn_proto::congestion::{Controller, ControllerFactory};
use quinn_proto::crypto::rustls::QuicClientConfig;
use quinn_proto::rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer};
use quinn_proto::{
    AckFrequencyConfig, ClientConfig, ServerConfig, TransportConfig, VarInt, rustls,
};
use serde::{Deserialize, Serialize};

use super::Error;
use crate::virtual_time::recovery::{ACKNOWLEDGEMENT_DELAYS, TIME_THRESHOLD};

pub(super) const SERVER_NAME: &str = "fairlag";

/// A certificate that every node of one cell presents, and the only one that they trust.
#[derive(Clone, Serialize, Deserialize)]
pub struct Identity {
    certificate: Vec<u8>,
    key: Vec<u8>,
}

pub(super) fn setup_error(error: impl ToString) -> Error {
    Error::Setup(error.to_string())
}

impl Identity {
    pub fn generate() -> Result<Self, Error> {
        let made = rcgen::generate_simple_self_signed([SERVER_NAME.into()]).map_err(setup_error)?;
        Ok(Self {
            certificate: made.cert.der().to_vec(),
            key: made.signing_key.serialize_der(),
        })
    }

    pub(super) fn server(&self) -> Result<ServerConfig, Error> {
        let chain = vec![CertificateDer::from(self.certificate.clone())];
        let key = PrivatePkcs8KeyDer::from(self.key.clone());
        let mut config = ServerConfig::with_single_cert(chain, key.into()).map_err(setup_error)?;
        config.transport_config(transport());
        Ok(config)
    }

    /// Appends its secrets to the file that `SSLKEYLOGFILE` names, if that is set.
    pub(super) fn client(&self) -> Result<ClientConfig, Error> {
        let mut roots = rustls::RootCertStore::empty();
        let certificate = CertificateDer::from(self.certificate.clone());
        roots.add(certificate).map_err(setup_error)?;
        #[allow(
            deprecated,
            reason = "ring lacks post-quantum ciphers, but needs only a C compiler"
        )]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let mut tls = rustls::ClientConfig::builder_with_provider(provider)
            .with_protocol_versions(&[&rustls::version::TLS13])
            .map_err(setup_error)?
            .with_root_certificates(roots)
            .with_no_client_auth();
        tls.key_log = Arc::new(rustls::KeyLogFile::new());
        let tls = QuicClientConfig::try_from(tls).map_err(setup_error)?;
        let mut config = ClientConfig::new(Arc::new(tls));
        config.transport_config(transport());
        Ok(config)
    }
}

fn transport() -> Arc<TransportConfig> {
    // Acknowledgements would otherwise double the packets that a small machine must move.
    let mut acknowledgements = AckFrequencyConfig::default();
    acknowledgements
        .ack_eliciting_threshold(VarInt::from_u32(64))
        .max_ack_delay(Some(ACKNOWLEDGEMENT_DELAYS.end().duration()))
        .reordering_threshold(VarInt::from_u32(0));
    let mut config = TransportConfig::default();
    config
        .congestion_controller_factory(Arc::new(Unlimited))
        .ack_frequency_config(Some(acknowledgements))
        .enable_segmentation_offload(false)
        .mtu_discovery_config(None)
        .initial_rtt(Duration::from_millis(100))
        // Jitter reorders packets freely, so only time tells a loss.
        .packet_threshold(1 << 20)
        .time_threshold(TIME_THRESHOLD)
        // A connection outlasts any outage; the harness notices nodes that die.
        .max_idle_timeout(None);
    Arc::new(config)
}

/// No congestion control, which would take loss for overload and hold far players back.
#[derive(Clone)]
struct Unlimited;

impl Controller for Unlimited {
    fn on_congestion_event(&mut self, _: Instant, _: Instant, _: bool, _: u64) {}

    fn on_mtu_update(&mut self, _: u16) {}

    /// Above `u32::MAX`, which turns quinn's pacing off as well.
    fn window(&self) -> u64 {
        1 << 40
    }

    fn initial_window(&self) -> u64 {
        self.window()
    }

    fn clone_box(&self) -> Box<dyn Controller> {
        Box::new(Self)
    }

    fn into_any(self: Box<Self>) -> Box<dyn Any> {
        self
    }
}

impl ControllerFactory for Unlimited {
    fn build(self: Arc<Self>, _: Instant, _: u16) -> Box<dyn Controller> {
        Box::new(Self)
    }
}
