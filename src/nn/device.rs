//! Where networks are trained. Forecasts always run on the CPU.

use std::str::FromStr;

use anyhow::{Result, bail};
use serde::Serialize;

use super::backend::cpu_device;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub(crate) enum Device {
    #[default]
    Cpu,
    Cuda,
    Wgpu,
}

impl FromStr for Device {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name.to_lowercase().as_str() {
            "cpu" => Ok(Self::Cpu),
            "cuda" => Ok(Self::Cuda),
            "wgpu" => Ok(Self::Wgpu),
            _ => Err("the devices are cpu, cuda and wgpu"),
        }
    }
}

impl Device {
    /// Fails with the remedy if this build or this machine lacks the device.
    pub(crate) fn check(self) -> Result<()> {
        self.open().map(drop)
    }

    pub(super) fn open(self) -> Result<burn::tensor::Device> {
        match self {
            Self::Cpu => Ok(cpu_device()),
            #[cfg(feature = "cuda")]
            Self::Cuda => probe("cuda", || burn::tensor::Device::cuda(0)),
            #[cfg(feature = "wgpu")]
            Self::Wgpu => probe("wgpu", || {
                burn::tensor::Device::wgpu(burn::tensor::DeviceKind::DefaultDevice)
            }),
            #[allow(unreachable_patterns)]
            _ => {
                let name = format!("{self:?}").to_lowercase();
                bail!(
                    "this build has no {name} support\n\
                     help: build with `--features {name}`, or use `--device cpu`"
                )
            }
        }
    }
}

/// Burn reports a missing driver or adapter by panicking at first use.
#[cfg(any(feature = "cuda", feature = "wgpu"))]
fn probe(name: &str, open: fn() -> burn::tensor::Device) -> Result<burn::tensor::Device> {
    use std::panic;

    static HOOK: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _alone = HOOK.lock();
    let hook = panic::take_hook();
    panic::set_hook(Box::new(|_| {}));
    let device = panic::catch_unwind(|| {
        let device = open();
        burn::tensor::Tensor::<1>::ones([1], &device).into_data();
        device
    });
    panic::set_hook(hook);
    device.or_else(|_| {
        bail!(
            "no working {name} device was found\n\
             help: check the GPU's driver, or use `--device cpu`"
        )
    })
}
