//! The files of `topologies/`, which the binary carries.

macro_rules! built_in {
    ($($name:literal,)*) => {
        /// Each name with its file.
        pub const ALL: &[(&str, &str)] = &[$(
            ($name, include_str!(concat!("../../topologies/", $name, ".toml"))),
        )*];
    };
}

built_in! {
    "paper",
}
