use serde_json::Value;

use super::experts::EXPERTS;
use super::mixture::{MixtureLoss, TARGETS};
use super::network::{LEADS, shipped};
use crate::nn::{Batch, Tensors};

/// `tests/fixtures/make_pretrained.py` keeps one slope in this many.
const KEPT: usize = 53;

fn pattern(count: usize) -> Vec<f32> {
    (0..count)
        .map(|index| (((index * index + 7 * index) % 101) as f32 - 50.0) / 64.0)
        .collect()
}

#[track_caller]
fn assert_close(ours: &[f32], theirs: &Value) {
    let theirs: Vec<f32> = serde_json::from_value(theirs.clone()).unwrap();
    assert_eq!(ours.len(), theirs.len());
    for (ours, theirs) in ours.iter().zip(theirs) {
        assert!((ours - theirs).abs() <= 1e-5, "{ours} against {theirs}");
    }
}

#[test]
fn the_shipped_network_matches_pytorch() {
    let theirs: Value =
        serde_json::from_str(include_str!("../../../../tests/fixtures/pretrained.json")).unwrap();
    let network = shipped().unwrap();
    let mut batch = Batch {
        inputs: pattern(3 * network.sizes.window_len()),
        targets: pattern(3 * LEADS * TARGETS),
        weights: vec![1.0; 3],
        masks: Vec::new(),
    };
    // The first example has a gap, the second a floor, and the third is wild.
    let by_lead = batch.targets.as_chunks_mut::<TARGETS>().0;
    for (at, targets) in by_lead.iter_mut().enumerate() {
        targets[EXPERTS] *= [1.0, 1.0, 40.0][at / LEADS];
        targets[EXPERTS + 1] = f32::from(at / LEADS == 1);
    }
    batch.targets[EXPERTS] = f32::NAN;

    assert_close(&network.predict(&batch.inputs), &theirs["outputs"]);
    assert_close(&[network.loss(&batch, &MixtureLoss)], &theirs["loss"]);
    let mut slopes = Tensors::new();
    network
        .gradient(&batch, &MixtureLoss)
        .export("", &mut slopes);
    for (name, tensor) in slopes {
        assert_close(
            &Vec::from_iter(tensor.values.into_iter().step_by(KEPT)),
            &theirs["gradients"][name],
        );
    }
}
