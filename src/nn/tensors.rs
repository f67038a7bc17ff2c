//! Named tensors, and their bytes as a safetensors file.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct NamedTensor {
    pub shape: Vec<usize>,
    pub values: Vec<f32>,
}

pub(crate) type Tensors = BTreeMap<String, NamedTensor>;

pub(crate) fn tensors_to_bytes(
    tensors: &Tensors,
    metadata: Option<HashMap<String, String>>,
) -> Result<Vec<u8>> {
    let bytes_of = |tensor: &NamedTensor| {
        tensor
            .values
            .iter()
            .flat_map(|value| value.to_le_bytes())
            .collect()
    };
    let raw: Vec<Vec<u8>> = tensors.values().map(bytes_of).collect();
    let mut views = Vec::new();
    for ((name, tensor), raw) in tensors.iter().zip(&raw) {
        views.push((
            name,
            TensorView::new(Dtype::F32, tensor.shape.clone(), raw)?,
        ));
    }
    Ok(safetensors::serialize(views, metadata)?)
}

pub(crate) fn tensors_from_bytes(bytes: &[u8]) -> Result<Tensors> {
    let mut tensors = Tensors::new();
    for (name, view) in SafeTensors::deserialize(bytes)?.tensors() {
        let (floats, _) = view.data().as_chunks();
        let values = floats.iter().copied().map(f32::from_le_bytes).collect();
        tensors.insert(
            name,
            NamedTensor {
                shape: view.shape().to_vec(),
                values,
            },
        );
    }
    Ok(tensors)
}
