use std::time::{Duration, SystemTime};

use clap::Args;
use nital_core::{Result, defaults, ensure, invalid};
use nital_nano::families::{Families, FamilySettings, Specimen};
use nital_nano::fit::{MIN_POINTS, fit};
use nital_nano::search::{Budget, Search};
use nital_nano::thermo::{Thermo, ThermoSettings};
use nital_report::nano;
use serde_json::json;

use super::analysis::{write_families, write_fit, write_thermo};
use super::search::{Opened, Sweep, conclude};
use crate::commands::{Context, Outcome};
use crate::stored::merged;

/// The rounds of the search for isomers, for each round of the sweep.
const ISOMER_ROUNDS: u64 = 2;
/// What the regression takes.
const FIT_TIME: Duration = Duration::from_secs(5);

/// The paper's whole study: sweep, regression, families and probabilities; the same command again searches further
#[derive(Args)]
pub struct Study {
    #[command(flatten)]
    sweep: Sweep,
    /// The composition m whose isomers get a search of their own [default: that of the lowest mixing energy]
    #[arg(long, value_name = "M")]
    isomers: Option<usize>,
    /// The isomers within this many eV of the best count for the probabilities
    #[arg(long, default_value_t = 0.5, value_name = "EV")]
    cutoff: f64,
    #[command(flatten)]
    thermo: ThermoSettings,
}

impl Study {
    pub fn run(&self, context: &Context) -> Result<Outcome> {
        ensure!(self.cutoff >= 0.0, "--cutoff must not be negative");
        let (options, seed) = (&self.sweep.options, context.seed);
        // The options of the analysis may change on resuming: they do not touch the search.
        let mut opened = self.sweep.open("nano study", json!({}), context)?;
        let size = opened.search.compositions();
        let asked = self
            .isomers
            .map(|m| {
                opened.search.index_of(m).ok_or_else(|| {
                    invalid!("--isomers {m} is not among the compositions of the sweep")
                })
            })
            .transpose()?;
        let analysis = opened.search.time_to_settle(30 * size + 200) + FIT_TIME;
        let extra = options.time.unwrap_or_default() / 12;
        let budget = options.budget(
            &opened.search,
            &context.runner(&opened.store),
            context,
            analysis + extra,
            false,
        )?;
        Sweep::search(&mut opened, &budget, context)?;
        if context.progress.check().is_err() {
            return Sweep::finish(opened, context);
        }

        let Opened { mut directory, store, mut search } = opened;
        let runner = context.runner(&store);
        let focus = asked.unwrap_or_else(|| search.lowest_mixing());
        let mut isomers = search.focus(focus, &options.settings)?;
        isomers.resume(&runner)?;
        let rounds = budget
            .rounds
            .map(|rounds| isomers.protocol_rounds().map_or(ISOMER_ROUNDS * rounds, |_| rounds));
        isomers.run(
            &Budget {
                deadline: budget.deadline.map(|_| SystemTime::now() + extra),
                rounds,
                ..budget
            },
            &runner,
            |_| Ok(()),
        )?;
        search.absorb(focus, &mut isomers);

        context.progress.stage("Fitting and clustering", 0);
        let (best, rows, summary) = Sweep::write(&search, &mut directory)?;
        let (potential, element) = (search.potential(), &search.potential().elements[0]);
        let specimens =
            Specimen::all(best.iter().map(|best| best.frame.clone()).collect(), Some(potential))?;
        let families = Families::find(&specimens, &defaults(), true, seed)?;
        write_families("", &specimens, &families, &mut directory)?;
        let mut report =
            nano::sweep(&search, &best, nano::boundaries(element, &specimens, &families));
        report = report.join(nano::families("", "", Some(element), &specimens, &families));
        let mut summary = merged(summary, &families);
        if size >= MIN_POINTS {
            let fit =
                fit(rows.iter().map(|row| (row.m as f64, row.mixing_energy)).collect(), seed)?;
            summary = merged(summary, write_fit(&fit, &mut directory)?);
            report = report.join(nano::fit("", element, &fit));
        } else {
            context.progress.warn(&format!(
                "the regression is left out, as it needs {MIN_POINTS} compositions"
            ));
        }

        context.progress.stage("Weighing isomers", size as u64 + 1);
        let within = FamilySettings { cutoff: Some(self.cutoff), ..defaults() };
        let weigh = |search: &Search, composition: usize, window: f64| {
            context.progress.advance(1);
            Thermo::of_minima(
                search.minima(composition, window)?,
                potential,
                (&self.thermo, &within),
                seed,
            )
        };
        let thermo = weigh(&isomers, 0, f64::INFINITY)?;
        let others = (0..size)
            .map(|composition| weigh(&search, composition, self.cutoff))
            .collect::<Result<Vec<_>>>()?;
        let uncut = Families::find(&thermo.specimens, &defaults(), false, seed)?;
        summary = merged(
            summary,
            json!({"thermo": merged(write_thermo(&thermo, &mut directory)?, json!({"cutoff": self.cutoff, "k_without_cutoff": uncut.k}))}),
        );
        report = report
            .join(nano::thermo(potential, &thermo, &others))
            .with_figures_of(nano::families("", "all_isomer_", None, &thermo.specimens, &uncut));
        conclude(&search, &runner, directory.finish(summary, &report)?)
    }
}
