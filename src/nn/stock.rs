//! The network from Burn's own modules: the path for GPUs, and the kernel's oracle in tests.

use burn::module::{Param, ParamId};
use burn::nn::{GateController, Linear, Lstm, LstmConfig, LstmState};
use burn::tensor::activation::relu;
use burn::tensor::{Tensor, TensorData, s};

use super::Architecture;
use super::architecture::Matrix;
use super::batch::{Batch, Loss};

pub(super) fn loss(
    sizes: &Architecture,
    weights: Tensor<1>,
    batch: &Batch,
    loss: Loss,
) -> Tensor<1> {
    let matrix = |values: &[f32]| rows(values, batch.len(), &weights);
    let is_there: Vec<f32> = batch
        .targets
        .iter()
        .map(|target| f32::from(!target.is_nan()))
        .collect();
    let targets: Vec<f32> = batch
        .targets
        .iter()
        .map(|&target| if target.is_nan() { 0.0 } else { target })
        .collect();
    let errors = (outputs(sizes, &weights, batch) - matrix(&targets)) * matrix(&is_there);
    let losses = match loss {
        Loss::Mse => errors.square(),
        Loss::Mae => errors.abs(),
        Loss::Huber => {
            let near = errors.clone().abs().clamp_max(1.0);
            near.clone().square() * 0.5 + errors.abs() - near
        }
    };
    (losses * matrix(&batch.weights)).mean()
}

/// `[example, output]`
pub(super) fn outputs(sizes: &Architecture, weights: &Tensor<1>, batch: &Batch) -> Tensor<2> {
    let layout = sizes.layout();
    let examples = batch.len();
    let window = rows(&batch.inputs, examples, weights);
    let masks = (!batch.masks.is_empty()).then(|| {
        rows(&batch.masks, examples, weights).reshape([examples, sizes.layers, sizes.hidden])
    });
    let stack =
        |matrices: &[Matrix]| -> Vec<Lstm> { matrices.iter().map(|m| lstm(weights, m)).collect() };
    let mut states: Vec<Option<LstmState<2>>> = (0..sizes.layers).map(|_| None).collect();
    // [example, step, input] -> the last step's [example, hidden]
    let mut recur = |stack: &[Lstm], mut sequence: Tensor<3>| -> Tensor<2> {
        for (layer, (lstm, state)) in stack.iter().zip(&mut states).enumerate() {
            let (output, next) = lstm.forward(sequence, state.take());
            *state = Some(next);
            sequence = match &masks {
                Some(masks) => output * masks.clone().narrow(1, layer, 1),
                None => output,
            };
        }
        sequence.slice(s![.., -1, ..]).squeeze_dim(1)
    };
    let head = |hidden: Tensor<2>| {
        layout
            .head
            .iter()
            .enumerate()
            .fold(hidden, |input, (depth, matrix)| {
                dense(weights, matrix).forward(if depth == 0 { input } else { relu(input) })
            })
    };
    let base = match &layout.skip {
        Some(matrix) => dense(weights, matrix).forward(window.clone()),
        None => Tensor::zeros([examples, sizes.outputs], &weights.device()),
    };
    let encoded = recur(
        &stack(&layout.encoder),
        window.reshape([examples, sizes.steps, sizes.inputs]),
    );
    if !sizes.decoder {
        return base + head(encoded);
    }
    let decoder = stack(&layout.decoder);
    let mut last = Tensor::<2>::zeros([examples, 1], &weights.device());
    let steps = (0..sizes.outputs).map(|step| {
        let hidden = recur(&decoder, last.clone().unsqueeze_dim(1));
        last = base.clone().narrow(1, step, 1) + head(hidden);
        last.clone()
    });
    Tensor::cat(steps.collect(), 1)
}

fn rows(values: &[f32], rows: usize, beside: &Tensor<1>) -> Tensor<2> {
    Tensor::from_data(
        TensorData::new(values.to_vec(), [rows, values.len() / rows]),
        &beside.device(),
    )
}

fn view(weights: &Tensor<1>, matrix: &Matrix) -> Tensor<2> {
    weights
        .clone()
        .slice(matrix.range())
        .reshape([matrix.rows, matrix.columns()])
}

/// A module over `width` columns from `start` and one bias column. Gradients flow to the source.
fn linear(matrix: &Tensor<2>, start: usize, width: usize, bias: usize) -> Linear {
    let weight = matrix.clone().narrow(1, start, width).transpose();
    let bias = matrix.clone().narrow(1, bias, 1).squeeze_dim(1);
    Linear {
        weight: Param::initialized(ParamId::new(), weight),
        bias: Some(Param::initialized(ParamId::new(), bias)),
    }
}

fn dense(weights: &Tensor<1>, matrix: &Matrix) -> Linear {
    linear(&view(weights, matrix), 0, matrix.inputs, matrix.inputs)
}

fn lstm(weights: &Tensor<1>, matrix: &Matrix) -> Lstm {
    let gates = view(weights, matrix);
    let hidden = matrix.state;
    let inputs = matrix.inputs;
    let gate = |index: usize| {
        let rows = gates.clone().narrow(0, index * hidden, hidden);
        GateController {
            input_transform: linear(&rows, 0, inputs, inputs),
            hidden_transform: linear(&rows, matrix.state_start(), hidden, inputs + 1),
        }
    };
    Lstm {
        input_gate: gate(0),
        forget_gate: Some(gate(1)),
        cell_gate: gate(2),
        output_gate: gate(3),
        ..LstmConfig::new(inputs, hidden, true).init(&weights.device())
    }
}
