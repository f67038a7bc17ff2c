use burn::tensor::{Tensor, TensorData};
use fearless_simd::Level;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use serde_json::Value;

use super::backend::cpu_device;
use super::kernel::Kernel;
use super::*;

/// Every SIMD level that this machine can run.
pub(super) fn levels() -> Vec<Level> {
    let best = Level::new();
    #[cfg(target_arch = "x86_64")]
    let lower = [
        best.as_avx2().map(Level::Avx2),
        best.as_sse4_2().map(Level::Sse4_2),
        best.as_sse2().map(Level::Sse2),
    ];
    #[cfg(not(target_arch = "x86_64"))]
    let lower = [Some(Level::baseline())];
    [best]
        .into_iter()
        .chain(lower.into_iter().flatten())
        .collect()
}

fn assert_close(ours: &[f32], theirs: &[f32], tolerance: f32, what: &str) {
    assert_eq!(ours.len(), theirs.len(), "{what}");
    for (at, (a, b)) in ours.iter().zip(theirs).enumerate() {
        assert!((a - b).abs() <= tolerance, "{what}[{at}]: {a} against {b}");
    }
}

struct Case {
    network: Network,
    batch: Batch,
}

fn random_case(seed: u64, examples: usize) -> Case {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut pick = |options: &[usize]| options[rng.random_range(0..options.len())];
    let sizes = Architecture {
        steps: pick(&[1, 2, 5, 11]),
        inputs: pick(&[1, 3, 15]),
        // The widest takes several strips, both forward and backward.
        hidden: pick(&[1, 2, 7, 17, if examples <= 3 { 150 } else { 17 }]),
        layers: pick(&[1, 1, 2, 3]),
        head: [5, 9][..pick(&[0, 1, 2])].to_vec(),
        outputs: pick(&[1, 2, 6]),
        skip: pick(&[0, 1]) == 1,
        decoder: pick(&[0, 0, 1]) == 1,
        queries: None,
    };
    let masked = pick(&[0, 1]) * sizes.layers * sizes.hidden;
    let mut draw = |each: usize, low: f32| {
        (0..examples * each)
            .map(|_| rng.random_range(low..2.0))
            .collect()
    };
    let mut batch = Batch {
        inputs: draw(sizes.window_len(), -2.0),
        targets: draw(sizes.outputs, -2.0),
        weights: draw(1, 0.0),
        masks: draw(masked, 0.0),
    };
    batch
        .targets
        .iter_mut()
        .skip(4)
        .step_by(7)
        .for_each(|target| *target = f32::NAN);
    Case {
        network: Network::new(sizes, &mut rng),
        batch,
    }
}

#[test]
fn outputs_and_gradients_match_burns_lstm_on_every_simd_level() {
    for seed in 0..48 {
        let Case { network, batch } = random_case(seed, [1, 3, 16, 33, 50, 300][seed as usize % 6]);
        let loss = [Loss::Mse, Loss::Huber, Loss::Mae][seed as usize / 6 % 3];
        assert_matches_burn(&network, &batch, loss);
    }
}

#[test]
fn a_long_window_has_burns_gradient_whether_its_slopes_fade_or_last() {
    for forget_bias in [0.0, 6.0] {
        let Case { network, mut batch } = random_case(1, 3);
        let sizes = Architecture {
            steps: 90,
            inputs: 1,
            hidden: 4,
            layers: 1,
            decoder: false,
            ..network.sizes
        };
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
        batch.inputs = (0..3 * sizes.steps)
            .map(|_| rng.random_range(-1.0..1.0))
            .collect();
        batch.masks.clear();
        let mut network = Network::new(sizes, &mut rng);
        let matrix = network.sizes.layout().encoder[0];
        for row in matrix.state..2 * matrix.state {
            network.weights[matrix.offset + row * matrix.columns() + matrix.inputs] = forget_bias;
        }
        assert_matches_burn(&network, &batch, Loss::Mse);
    }
}

fn assert_matches_burn(network: &Network, batch: &Batch, loss: Loss) {
    let sizes = &network.sizes;
    let values = TensorData::new(network.weights.clone(), [network.weights.len()]);
    let weights = Tensor::<1>::from_data(values, &cpu_device().autodiff()).require_grad();
    let value = stock::loss(sizes, weights.clone(), batch, loss);
    let gradient: Vec<f32> = weights
        .grad(&value.backward())
        .unwrap()
        .into_data()
        .iter()
        .collect();
    let value: Vec<f32> = value.into_data().iter().collect();
    let unmasked = Batch {
        masks: Vec::new(),
        ..batch.clone()
    };
    let outputs: Vec<f32> = stock::outputs(sizes, &weights.inner(), &unmasked)
        .into_data()
        .iter()
        .collect();
    let scale = gradient
        .iter()
        .fold(1.0, |most, slope| slope.abs().max(most));
    for level in levels() {
        let kernel = Kernel::at_level(sizes, level);
        // Twice, since working memory is reused.
        for _ in 0..2 {
            let ours = kernel.loss_and_gradient(&network.weights, batch, &loss);
            assert_close(
                &[ours.loss],
                &value,
                1e-5 * value[0].max(1.0),
                &format!("loss of {sizes:?}"),
            );
            assert_close(
                &ours.gradient,
                &gradient,
                1e-5 * scale,
                &format!("gradient of {sizes:?} at {level:?}"),
            );
            assert_close(
                &kernel.predict(&network.weights, &batch.inputs),
                &outputs,
                1e-5,
                &format!("outputs of {sizes:?}"),
            );
        }
    }
}

#[test]
fn outputs_gradients_and_three_adamw_steps_match_pytorch() {
    let fixture: Value =
        serde_json::from_str(include_str!("../../tests/fixtures/pytorch.json")).unwrap();
    let floats = |key: &str| -> Vec<f32> { serde_json::from_value(fixture[key].clone()).unwrap() };
    let sizes = Architecture {
        steps: 4,
        inputs: 3,
        hidden: 5,
        layers: 2,
        head: vec![4],
        outputs: 2,
        skip: false,
        decoder: false,
        queries: None,
    };
    let network = |key: &str| {
        let named: std::collections::BTreeMap<String, (Vec<usize>, Vec<f32>)> =
            serde_json::from_value(fixture[key].clone()).unwrap();
        let tensors: Tensors = named
            .into_iter()
            .map(|(name, (shape, values))| (name, NamedTensor { shape, values }))
            .collect();
        let network = Network::import(sizes.clone(), "", &tensors).unwrap();
        let mut exported = Tensors::new();
        network.export("", &mut exported);
        assert_eq!(exported, tensors);
        network
    };
    let start = network("start");
    let batch = Batch {
        inputs: floats("inputs"),
        targets: floats("targets"),
        weights: vec![1.0; 7],
        masks: Vec::new(),
    };
    assert_close(
        &start.predict(&batch.inputs),
        &floats("outputs"),
        1e-5,
        "outputs",
    );
    let gradient = Kernel::new(&sizes)
        .loss_and_gradient(&start.weights, &batch, &Loss::Mse)
        .gradient;
    assert_close(&gradient, &network("gradients").weights, 1e-6, "gradient");
    let mut engine = Engine::new(
        &start,
        &Loss::Mse,
        FusedAdamW {
            weight_decay: 0.01,
            clip: 0.0,
        },
        Device::Cpu,
    )
    .unwrap();
    assert_close(
        &[(); 3].map(|()| engine.step(&batch, 0.001)),
        &floats("losses"),
        1e-5,
        "losses",
    );
    assert_close(
        &engine.values(engine.weights()),
        &network("end").weights,
        1e-5,
        "weights",
    );
}

#[test]
fn fused_steps_with_clipping_match_burns_adamw() {
    for seed in 0..4 {
        let Case { network, batch } = random_case(seed, 20);
        let adamw = FusedAdamW {
            weight_decay: 0.5,
            clip: 0.3,
        };
        let mut stock = Engine::stock(&network, Loss::Mse, &adamw, cpu_device());
        let mut fused = Engine::new(&network, &Loss::Mse, adamw, Device::Cpu).unwrap();
        for _ in 0..5 {
            assert_close(
                &[fused.step(&batch, 0.01)],
                &[stock.step(&batch, 0.01)],
                1e-4,
                "loss",
            );
        }
        assert_close(
            &fused.values(fused.weights()),
            &stock.values(stock.weights()),
            1e-4,
            "weights",
        );
    }
}

#[test]
fn gradients_keep_every_bit_whatever_the_threads() {
    let Case { network, batch } = random_case(7, 700);
    let with = |threads| {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        pool.install(|| {
            Kernel::new(&network.sizes).loss_and_gradient(&network.weights, &batch, &Loss::Huber)
        })
    };
    assert_eq!(with(1), with(2));
    assert_eq!(with(1), with(64));
}

#[test]
fn a_long_memory_leaves_no_denormal_gradient() {
    let sizes = Architecture {
        steps: 400,
        inputs: 1,
        hidden: 4,
        layers: 1,
        head: Vec::new(),
        outputs: 1,
        skip: false,
        decoder: false,
        queries: None,
    };
    let network = Network::new(sizes, &mut Xoshiro256PlusPlus::seed_from_u64(0));
    // Only the first step has an input, so its weights' gradient is what survives 400 steps back.
    let inputs = (0..400)
        .map(|step| if step == 0 { 1.0 } else { 1e-41 })
        .collect();
    let batch = Batch {
        inputs,
        targets: vec![1.0],
        weights: vec![1.0],
        masks: Vec::new(),
    };
    let gradient = Kernel::new(&network.sizes)
        .loss_and_gradient(&network.weights, &batch, &Loss::Mse)
        .gradient;
    assert!(
        gradient.iter().all(|slope| !slope.is_subnormal())
            && gradient.iter().any(|slope| slope.is_normal())
    );
}
