//! Support vector machines, by LIBSVM's solver, which scikit-learn uses too.

use libsvm_rs::{KernelType, SvmModel, SvmNode, SvmParameter, SvmProblem, SvmType};

use crate::Table;

fn nodes(row: &[f64]) -> Vec<SvmNode> {
    (1..).zip(row).map(|(index, &value)| SvmNode { index, value }).collect()
}

fn train(table: &Table, labels: Vec<f64>, parameter: &SvmParameter) -> SvmModel {
    libsvm_rs::set_quiet(true);
    libsvm_rs::train::svm_train(
        &SvmProblem { labels, instances: table.rows().map(|(row, _)| nodes(row)).collect() },
        parameter,
    )
}

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct SvrParameters {
    pub gamma: f64,
    pub c: f64,
    pub epsilon: f64,
}

/// ε-regression with the kernel exp(−γ |x − y|²). Weights are ignored.
pub struct Svr(SvmModel);

impl Svr {
    /// scikit-learn's default for `tolerance` is 1e-3.
    pub fn fit(
        table: &Table,
        targets: &[f64],
        SvrParameters { gamma, c, epsilon }: SvrParameters,
        tolerance: f64,
    ) -> Svr {
        let parameter = SvmParameter {
            svm_type: SvmType::EpsilonSvr,
            kernel_type: KernelType::Rbf,
            gamma,
            c,
            p: epsilon,
            eps: tolerance,
            ..Default::default()
        };
        Svr(train(table, targets.to_vec(), &parameter))
    }

    pub fn predict(&self, row: &[f64]) -> f64 {
        libsvm_rs::predict::predict(&self.0, &nodes(row))
    }
}
