//! A model average fitted to one table, and its predictions at another.

use anyhow::{Context, Result, anyhow, ensure};
use indexmap::IndexMap;
use nalgebra::DMatrix;
use serde::Serialize;

use crate::data::{ReadOptions, Sheet, Source};
use crate::frechet::{
    Average, Cholesky, Divisor, Euclidean, FLOOR_SHARE, Sample, Space, WEIGHTINGS, Wasserstein,
    to_correlation,
};
use crate::limits;
use crate::words::{matching, plain, suggestion};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum SpaceKind {
    Euclidean,
    Cholesky,
    LogCholesky,
    Wasserstein,
}

pub(crate) struct Request {
    pub training: Source,
    pub test: Option<Source>,
    pub read: ReadOptions,
    pub predictors: Vec<String>,
    /// Empty for the nested ones.
    pub candidates: Vec<Vec<String>>,
    /// The prefix of the response's columns.
    pub response: String,
    pub space: SpaceKind,
    pub divisor: Divisor,
    pub correlation: bool,
}

#[derive(Serialize)]
pub(crate) struct Fitted {
    pub data: String,
    pub rows: usize,
    #[serde(flatten)]
    pub chosen: Weighted,
    pub candidates: Vec<CandidateScore>,
    pub rivals: IndexMap<&'static str, Weighted>,
    /// CV(w) = w′Gw.
    pub gram: Vec<Vec<f64>>,
    pub warnings: Vec<String>,
    #[serde(skip)]
    pub labels: Vec<String>,
    /// The average's, by row of the test file, or else of the training file.
    #[serde(skip)]
    pub predictions: Vec<Vec<f64>>,
    /// `[candidate][row]`
    #[serde(skip)]
    pub by_candidate: Vec<Vec<Vec<f64>>>,
}

#[derive(Serialize)]
pub(crate) struct Weighted {
    pub weights: Vec<f64>,
    pub cv: f64,
    pub fpe: Option<f64>,
}

#[derive(Serialize)]
pub(crate) struct CandidateScore {
    pub predictors: Vec<String>,
    pub cv: f64,
    pub fpe: Option<f64>,
}

pub(crate) fn fit(request: &Request) -> Result<Fitted> {
    let is_matrix = matches!(request.space, SpaceKind::Cholesky | SpaceKind::LogCholesky);
    ensure!(
        is_matrix || !request.correlation,
        "--correlation needs a space of matrices"
    );
    let candidates = candidates(request)?;
    let sheet = Sheet::open(&request.training, &request.read)?;
    let labels = response_labels(&sheet, request, is_matrix)?;
    let space: Box<dyn Space> = match request.space {
        SpaceKind::Euclidean => Box::new(Euclidean),
        SpaceKind::Wasserstein => Box::new(Wasserstein),
        kind => Box::new(Cholesky {
            size: labels.len().isqrt(),
            log: kind == SpaceKind::LogCholesky,
        }),
    };
    let training = Sample {
        predictors: matrix(&sheet, &request.predictors)?,
        points: points(&sheet, &labels, &*space)?,
    };
    let average = Average::fit(
        &*space,
        &training,
        &candidates,
        &request.predictors,
        request.divisor,
    )
    .with_context(|| sheet.name.clone())?;

    let test = request
        .test
        .as_ref()
        .map(|source| Sheet::open(source, &request.read))
        .transpose()?;
    let predictions = average.predict(
        &test
            .as_ref()
            .map_or(Ok(training.predictors.clone()), |test| {
                matrix(test, &request.predictors)
            })?,
    );
    let has_responses = |test: &&Sheet| {
        labels
            .iter()
            .filter_map(|label| test.find(label))
            .any(|at| (0..test.len()).any(|row| !test.text(row, at).is_empty()))
    };
    let test_gram = test
        .as_ref()
        .filter(has_responses)
        .map(|test| anyhow::Ok(predictions.gram(&points(test, &labels, &*space)?)))
        .transpose()?;
    let weighted = |weights: Vec<f64>| Weighted {
        cv: Average::risk(&average.gram, &weights),
        fpe: test_gram.as_ref().map(|gram| Average::risk(gram, &weights)),
        weights,
    };
    let mut rivals: IndexMap<_, _> = WEIGHTINGS
        .into_iter()
        .zip(average.weightings(candidates.len()).map(weighted))
        .collect();
    let (_, chosen) = rivals
        .shift_remove_index(0)
        .context("there are no weightings")?;
    let responses = |points: &DMatrix<f64>| -> Vec<Vec<f64>> {
        let restored = points
            .as_slice()
            .chunks(points.nrows())
            .map(|point| space.restore(point));
        restored
            .map(|response| {
                if request.correlation {
                    to_correlation(&response)
                } else {
                    response
                }
            })
            .collect()
    };
    let floored = is_matrix && average.moved + predictions.moved > 0;
    let warning = format!(
        "a fitted Cholesky diagonal was floored at {}% of its median in {} predictions and {} \
         leave-one-out fits; those lie far outside the data",
        100.0 * FLOOR_SHARE,
        predictions.moved,
        average.moved
    );
    let score = |(index, chosen): (usize, &Vec<usize>)| CandidateScore {
        predictors: chosen
            .iter()
            .map(|&at| request.predictors[at].clone())
            .collect(),
        cv: average.gram[(index, index)],
        fpe: test_gram.as_ref().map(|gram| gram[(index, index)]),
    };
    Ok(Fitted {
        data: sheet.name.clone(),
        rows: sheet.len(),
        candidates: candidates.iter().enumerate().map(score).collect(),
        gram: average
            .gram
            .row_iter()
            .map(|row| row.iter().copied().collect())
            .collect(),
        warnings: floored.then_some(warning).into_iter().collect(),
        predictions: responses(&predictions.average(&chosen.weights)),
        by_candidate: predictions.each.iter().map(responses).collect(),
        chosen,
        rivals,
        labels,
    })
}

fn candidates(request: &Request) -> Result<Vec<Vec<usize>>> {
    let names = &request.predictors;
    ensure!(
        names.len().max(request.candidates.len()) <= limits::CANDIDATES,
        "the limit is {} predictors and as many candidates",
        limits::CANDIDATES
    );
    if request.candidates.is_empty() {
        return Ok((1..=names.len()).map(|size| (0..size).collect()).collect());
    }
    let position = |name: &String| {
        let found = matching(name, names, |_| false).first().copied();
        found.with_context(|| {
            format!(
                "`{name}` is not among --predictors\nhelp: {}",
                suggestion(name, names)
            )
        })
    };
    request
        .candidates
        .iter()
        .map(|candidate| candidate.iter().map(position).collect())
        .collect()
}

/// The response's columns; a matrix's row by row.
fn response_labels(sheet: &Sheet, request: &Request, is_matrix: bool) -> Result<Vec<String>> {
    let prefix = request.response.to_lowercase();
    let is_response = |label: &&String| {
        label.to_lowercase().starts_with(&prefix)
            && request
                .predictors
                .iter()
                .all(|name| plain(name) != plain(label))
    };
    let labels: Vec<String> = sheet.labels.iter().filter(is_response).cloned().collect();
    ensure!(
        !labels.is_empty(),
        "{} has no column that starts with `{}`",
        sheet.name,
        request.response
    );
    if !is_matrix {
        return Ok(labels);
    }
    let place = |label: &String| {
        let mut indices = label.rsplit('_').map(|index| {
            index
                .trim_start_matches(|c: char| !c.is_ascii_digit())
                .parse::<usize>()
                .ok()
        });
        indices
            .next()?
            .zip(indices.next()?)
            .map(|(column, row)| (row, column))
    };
    let places = labels.iter().map(|label| {
        place(label)
            .with_context(|| format!("{}: column `{label}` is not named like y_1_2", sheet.name))
    });
    let places = places.collect::<Result<Vec<_>>>()?;
    let indices = places.iter().flat_map(|&(row, column)| [row, column]);
    let range = indices.clone().min().unwrap_or(1)..=indices.max().unwrap_or(1);
    let label = |wanted: (usize, usize)| {
        let at = places
            .iter()
            .position(|&place| place == wanted)
            .or_else(|| {
                places
                    .iter()
                    .position(|&(row, column)| (column, row) == wanted)
            });
        at.map(|at| labels[at].clone()).with_context(|| {
            format!(
                "{} has no column for entry {}_{} of the matrix",
                sheet.name, wanted.0, wanted.1
            )
        })
    };
    range
        .clone()
        .flat_map(|row| range.clone().map(move |column| (row, column)))
        .map(label)
        .collect()
}

/// The named columns, with a row of the file to a column of the matrix.
fn matrix(sheet: &Sheet, names: &[String]) -> Result<DMatrix<f64>> {
    let mut values = Vec::new();
    for name in names {
        let column = sheet.numbers(sheet.column(name)?)?;
        if let Some(row) = column.iter().position(|value| value.is_nan()) {
            anyhow::bail!(
                "{}, line {}: column `{name}` has no value",
                sheet.name,
                sheet.line(row)
            );
        }
        values.extend(column);
    }
    Ok(DMatrix::from_row_slice(names.len(), sheet.len(), &values))
}

fn points(sheet: &Sheet, labels: &[String], space: &dyn Space) -> Result<DMatrix<f64>> {
    let mut coordinates = Vec::new();
    for (row, response) in matrix(sheet, labels)?
        .as_slice()
        .chunks(labels.len())
        .enumerate()
    {
        coordinates.extend(space.embed(response).map_err(|why| {
            anyhow!(
                "{}, line {} (data row {}): {why}",
                sheet.name,
                sheet.line(row),
                row + 1
            )
        })?);
    }
    Ok(DMatrix::from_vec(
        coordinates.len() / sheet.len().max(1),
        sheet.len(),
        coordinates,
    ))
}
