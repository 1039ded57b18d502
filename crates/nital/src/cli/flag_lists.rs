//! The flags of each job's settings, with their help.

use clap::{Arg, ArgAction};
use nital_crystal::compress::CompressSettings;
use nital_crystal::detect::DetectSettings;
use nital_descriptors::DescribeSettings;
use nital_io::Selection;
use nital_nano::families::ClusteringSettings;
use nital_sim::RelaxSettings;
use nital_sim::dynamics::RunSettings;
use serde_json::Value;

use super::flags::{FlagList, choice, count, count_from, indices, list, real, switch, text};

pub const OF_AUTO: &str = "Options of auto";
pub const METHODS: [(&str, &str); 3] = [
    ("auto", "Any lattice, hot or cold, with named defects"),
    ("bond-angle", "Bond-angle counts, K-means and DBSCAN (Barbot and Gatti)"),
    ("steinhardt", "Averaged Steinhardt parameters and a Gaussian mixture (Boattini et al. 2019)"),
];

fn under(heading: &'static str, flags: Vec<Arg>) -> Vec<Arg> {
    flags.into_iter().map(|flag| flag.help_heading(heading)).collect()
}

fn preset(help: &'static str) -> Arg {
    choice("preset", help, &[("paper", "The protocol of the paper")])
}

fn parse_periodic(word: &str) -> Result<Value, &'static str> {
    let flag = |letter: char| match letter.to_ascii_lowercase() {
        't' | 'p' | '1' => Some(true),
        'f' | 's' | '0' => Some(false),
        _ => None,
    };
    let flags: Option<Vec<bool>> =
        word.chars().filter(|letter| !", ".contains(*letter)).map(flag).collect();
    flags.filter(|flags| flags.len() == 3).map(Value::from).ok_or("expected three letters T or F")
}

impl FlagList for Selection {
    fn flags() -> Vec<Arg> {
        let flags = vec![
            text("frames", "The frames to use: a number or start:stop:step, from 0 as in Python").value_name("A:B:STEP").allow_hyphen_values(true),
            list(text("elements", "The elements of atom types 1, 2, ... [default: the file's names or masses]")).value_name("Cu,Zr"),
            text("pbc", "Which axes are periodic, such as TTF [default: as the file says; TTT for data and POSCAR]").value_name("TTF").value_parser(parse_periodic),
        ];
        under("Input options", flags)
    }
}

fn tessellation() -> Vec<Arg> {
    vec![
        list(real("radii", "The radii of atom types 1, 2, ... in Å, for a radical tessellation"))
            .value_name("Å,..."),
        real("face_threshold", "Voronoi faces smaller than this, in Å², do not count"),
        real("edge_threshold", "Voronoi edges shorter than this, in Å, do not count"),
    ]
}

fn tessellation_and_entropy() -> Vec<Arg> {
    let entropy = vec![
        real("entropy_sigma", "The width of each neighbour in the entropy's g(r), in Å")
            .value_name("Å"),
        real("entropy_cutoff", "The upper limit of the entropy's integral, in Å").value_name("Å"),
    ];
    [tessellation(), entropy].concat()
}

impl FlagList for DescribeSettings {
    fn flags() -> Vec<Arg> {
        let descriptors = [
            ("cna", "Adaptive common neighbour analysis"),
            ("interval_cna", "Interval common neighbour analysis"),
            ("ackland_jones", "The bond-angle classifier of Ackland and Jones"),
            ("chi", "The number of neighbours, and their angles counted in nine ranges"),
            ("steinhardt", "Plain and neighbour-averaged bond-orientational order"),
            ("centrosymmetry", "The centrosymmetry parameter in Å²"),
            (
                "voronoi",
                "The Voronoi cell's faces, volume, share of pentagons, anisotropy and index",
            ),
            ("entropy", "The two-body excess entropy in kB"),
            ("d2min", "The non-affine displacement from a --reference, in Å²"),
        ];
        let own = vec![
            list(choice("with", "The descriptors to compute", &descriptors)),
            list(count("degrees", "The degrees l of the Steinhardt parameters")).value_name("L,..."),
            count("neighbors", "Use this many nearest neighbours for Steinhardt [default: the adaptive shell] and centrosymmetry [default: the lattice's first shell]").value_name("N"),
            real("cutoff", "Use all neighbours within this distance for Steinhardt, and for D²min [default: 3.8]").value_name("Å"),
        ];
        [own, tessellation_and_entropy()].concat()
    }
}

fn fixing() -> Vec<Arg> {
    vec![
        list(text(
            "fix_types",
            "Hold the atoms of these types, by number or name, besides those that the file holds",
        ))
        .value_name("1,Ni"),
        text(
            "fix_region",
            "Hold the atoms that start in a slab such as z,0,5 or z,,5: axis, low and high in Å",
        )
        .value_name("SLAB")
        .action(ArgAction::Append),
    ]
}

const ISOTROPIC: (&str, &str) = ("isotropic", "The volume changes, and the shape stays");
const AXES: (&str, &str) = ("axes", "The cell stretches along x, y and z independently");

impl FlagList for RelaxSettings {
    fn flags() -> Vec<Arg> {
        let minimizers = [
            ("lbfgs", "Limited-memory BFGS"),
            ("cg", "Conjugate gradients (Polak-Ribière)"),
            ("fire", "Damped dynamics (Bitzek et al. 2006)"),
        ];
        let cells = [("fixed", ""), ISOTROPIC, AXES, ("full", "Lengths and angles change")];
        let own = vec![
            choice("minimizer", "The algorithm", &minimizers),
            real("tolerance", "The largest force that may remain, in eV/Å"),
            choice("cell", "How the periodic cell may change", &cells)
                .num_args(0..=1)
                .default_missing_value("full"),
            real("pressure", "The pressure on a free cell, in GPa"),
            count("max_evaluations", "Give up after this many force calls"),
        ];
        [own, fixing()].concat()
    }
}

impl FlagList for RunSettings {
    fn flags() -> Vec<Arg> {
        let ensembles = [
            ("nve", "Constant energy"),
            ("nvt", "A Nosé-Hoover chain"),
            ("npt", "Nosé-Hoover chains and the barostat of Martyna, Tobias and Klein"),
            ("langevin", "Friction and noise"),
        ];
        let precisions = [
            ("mixed", "Pairs in f32 on compact tables; positions and totals in f64"),
            ("double", "All in f64, on the potential's own tables"),
        ];
        let own = vec![
            count("steps", "The step at which the run ends").required(true),
            count_from(1, "every", "Steps between saved frames [default: a twentieth of the run, and at least 100]").value_name("STEPS"),
            count_from(1, "checkpoint_every", "Steps between checkpoints").value_name("STEPS"),
            switch("new_velocities", "Draw new velocities even if the file has some, as nve does when given --temperature").requires("temperature"),
            choice("ensemble", "What the run keeps constant", &ensembles),
            real("timestep", "In ps").value_name("PS"),
            real("temperature", "The thermostat's temperature, and that of new velocities, in K").value_name("K"),
            real("final_temperature", "Ramp the thermostat linearly to this temperature at the last step").value_name("K"),
            real("thermostat_time", "The thermostat's time constant in ps").value_name("PS"),
            real("pressure", "The barostat's pressure in GPa").value_name("GPA"),
            real("barostat_time", "The barostat's time constant in ps").value_name("PS"),
            choice("cell", "How the barostat changes the cell", &[ISOTROPIC, AXES]),
            list(real("strain_rates", "Deform the cell at these engineering rates in 1/s, where xy moves x in proportion to y")).allow_hyphen_values(true).value_name("XX,YY,ZZ,YZ,XZ,XY"),
            text("indenters", "A flat wall such as z,above,50,-0.1,1000: axis, side, place (Å), speed (Å/ps), stiffness (eV/Å³)").long("indenter").value_name("WALL").action(ArgAction::Append),
            choice("precision", "The precision of the forces; reported energies are always double", &precisions),
        ];
        [own, fixing()].concat()
    }
}

/// The flags of a fit, which a saved model leaves no room for.
pub fn fitting() -> Vec<Arg> {
    let parameters = vec![
        real(
            "shell_factor",
            "Neighbours lie within this factor times the mean distance of the nearest few",
        ),
        count("shell_nearest", "How many nearest atoms set that distance"),
        count("min_neighbors", "Atoms with fewer neighbours are surface"),
        count("bottleneck", "Use this bottleneck [default: the elbow of the errors]"),
        count("hidden", "Units in each hidden layer of the autoencoder [default: 10 per input]"),
        count("training_steps", "Training steps for each autoencoder"),
        real("learning_rate", "That of the autoencoder"),
        real("weight_decay", "The penalty on the autoencoder's weights"),
        real("perturbation", "The fraction by which an input is raised to measure its importance"),
        list(count("select", "Cluster on these χ indices [default: the most important ones]"))
            .value_name("INDEX,..."),
        count(
            "clusters",
            "Use this many K-means clusters, or merged Gaussians [default: the elbow]",
        ),
        count("max_clusters", "The most K-means clusters or Gaussians to try"),
        real("dbscan_radius", "DBSCAN's distance between neighbouring rows, l_max in the paper"),
        count("dbscan_min", "DBSCAN's least number of rows around a core row, N_min in the paper"),
        real("logistic_c", "The logistic regression's inverse penalty, C"),
    ];
    let method = choice("method", "How atoms are classified", &METHODS);
    [vec![method], under("Parameters of bond-angle and steinhardt", parameters)].concat()
}

impl FlagList for DetectSettings {
    fn flags() -> Vec<Arg> {
        let properties = [
            (
                "site",
                "`phase`, the class id of the atom's lattice, and `site`, its site in the primitive cell",
            ),
            ("orientation", "`qw`, `qx`, `qy` and `qz`, from the lattice's axes to the sample's"),
            ("strain", "`strain_xx` to `strain_xy`, the elastic Green strain in the sample's axes"),
        ];
        let of_auto = vec![
            list(text("types", "Analyse only the atoms of these types, by number or name; the others get the class `ignored`")).value_name("1,Ni"),
            real("timestep", "The time of one step of the files' step numbers, so that velocities are in Å/ps [default: the files' own times, if they have any]").value_name("PS"),
            switch("no_denoise", "Use the positions as they are, however hot the sample"),
            list(choice("with", "Further columns for each atom", &properties)).value_name("PROPERTY,..."),
        ];
        [under(OF_AUTO, of_auto), fitting()].concat()
    }
}

impl FlagList for CompressSettings {
    fn flags() -> Vec<Arg> {
        let modes = [
            ("compression", "Two flat indenters close in along the axis"),
            ("tension", "Two grips move apart along the axis"),
            (
                "shear",
                "Two grips, above and below, slide along the next axis: x after z, y after x, z after y",
            ),
            (
                "indentation",
                "A sphere presses into the middle of the upper face, and a grip holds the lower one",
            ),
        ];
        vec![
            text("element", "The element of the cube"),
            text("lattice", "fcc, bcc or hcp [default: the one that the potential prefers]"),
            real("edge", "The cube's edge in Å").value_name("Å"),
            indices(
                "direction",
                "The direction of the cube's lattice that lies along the axis [default: the lattice's own axis]",
            ),
            indices(
                "across",
                "The one that lies along the next axis [default: the simplest at a right angle]",
            ),
            choice("mode", "How the sample is loaded", &modes),
            real("radius", "That of the sphere [default: a quarter of the sample's width]")
                .value_name("Å"),
            real("rate", "The engineering strain rate in 1/s"),
            real(
                "strain",
                "The final engineering strain; for a sphere, its depth over the sample's height",
            ),
            real(
                "past_yield",
                "End this far past the first plastic event, if that comes before the final strain",
            )
            .value_name("STRAIN"),
            switch(
                "quasistatic",
                "Pass the elastic part by minimisation, and begin the dynamics shortly before yield",
            ),
            real("temperature", "In K").value_name("K"),
            choice(
                "axis",
                "The axis along which the load acts, or across which the shear does",
                &[("x", ""), ("y", ""), ("z", "")],
            ),
            real("timestep", "In ps").value_name("PS"),
            real("equilibration", "The time at rest before the loading, in ps").value_name("PS"),
            real("stiffness", "The indenters' force constant in eV/Å³"),
            real(
                "frame_strain",
                "The strain between saved frames; around the first plastic event it is 0.0005",
            ),
            preset("`paper`: a 200 Å cube at 1e8/s to a strain of 0.1"),
        ]
    }
}

fn cooling() -> Vec<Arg> {
    vec![
        text("composition", "The elements and their proportions"),
        count("atoms", "In each sample"),
        real("rate", "The cooling rate in K/s; 2e11 with --swaps"),
        switch("swaps", "Anneal: exchange atoms of different elements by Monte Carlo while it cools"),
        real("anneal_temperature", "With --swaps: cool quickly down to here, and then at --rate [default: from a trial sample]").value_name("K"),
        real("melt_temperature", "The temperature of the liquid, from which the cooling starts").value_name("K"),
        real("melt_time", "The time at that temperature").value_name("PS"),
        real("final_temperature", "The temperature at which the cooling ends, 550 with --swaps; one at which the liquid still flows is refused").value_name("K"),
        real("timestep", "In ps").value_name("PS"),
        preset("`paper`: 10 ns at 1200 K, then 1e10 K/s to 1 K; in a study also 200 samples, each sheared once in steps of 1e-5"),
    ]
}

fn indicator_parameters() -> Vec<Arg> {
    let own = vec![
        real("length", "The radius of coarse graining and of medium-range order, in Å")
            .value_name("Å"),
        real("mode_share", "The share of the modes that the participation sums over"),
        real("vmsd_temperature", "The temperature of the vMSD, in K").value_name("K"),
        real(
            "vmsd_time",
            "Measure the vMSD over this many ps of dynamics, in place of the harmonic one",
        )
        .value_name("PS"),
        count(
            "probes",
            "Estimate participation and vMSD from this many random vectors [default: exact up to 6,000 atoms, then 256]",
        ),
    ];
    [tessellation_and_entropy(), own].concat()
}

fn direction(help: &'static str) -> Arg {
    text("direction", help).allow_hyphen_values(true)
}

impl FlagList for nital_glass::QuenchSettings {
    fn flags() -> Vec<Arg> {
        [vec![count_from(1, "samples", "How many to make")], cooling()].concat()
    }
}

impl FlagList for nital_glass::ShearSettings {
    fn flags() -> Vec<Arg> {
        vec![
            direction("+xy moves x in proportion to y; +z stretches and -z compresses, with free sides; or six Voigt components xx,yy,zz,yz,xz,xy of a traceless strain").default_value("+xy"),
            real("step", "Minimise after every step of this strain, as the paper does with 1e-5 [default: the same events, by longer strides]"),
            real("max_strain", "Give up if there is no event by this strain"),
            real("until", "Go on to this strain, and list every event").value_name("STRAIN"),
            count_from(1, "events", "Stop after this many events [default: one, or all up to --until]"),
            switch("each_d2min", "Write each atom's D²min in every event, and not only in the first"),
            real("tolerance", "The largest force that may remain, in eV/Å [default: 1e-5, or less with a smaller --step]"),
            real("d2min_cutoff", "The radius of the neighbourhood for D²min, in Å").value_name("Å"),
        ]
    }
}

impl FlagList for nital_glass::IndicatorSettings {
    fn flags() -> Vec<Arg> {
        let own = vec![
            switch(
                "derived",
                "Add the three coarse grainings and the medium-range order of each indicator",
            ),
            direction("Add the indicators that know this direction of shear, such as +xy")
                .requires("potential"),
        ];
        [own, indicator_parameters()].concat()
    }
}

impl FlagList for nital_glass::PredictSettings {
    fn flags() -> Vec<Arg> {
        vec![
            direction("The direction of load, as for `glass shear`; give it again for more [default: any shear]").action(clap::ArgAction::Append),
switch(
                "verify",
                "Afterwards shear the sample, and mark the real event beside the prediction",
            )
            .requires("direction"),
        ]
    }
}

impl FlagList for nital_glass::StructureSettings {
    fn flags() -> Vec<Arg> {
        let own = vec![
            real("r_max", "The end of g(r), in Å").value_name("Å"),
            real("q_max", "The end of S(q), in 1/Å"),
            count_from(1, "bins", "Of g(r), and of S(q)"),
            real("shell", "The radius within which neighbours count for the short-range order [default: the first minimum of g(r)]").value_name("Å"),
        ];
        [own, tessellation()].concat()
    }
}

impl FlagList for nital_glass::LearnSettings {
    fn flags() -> Vec<Arg> {
        let own = vec![
            text("label", "In a table: the column that is 1 for plastic atoms and 0 for the others").value_name("COLUMN"),
            list(text("features", "In a table: the features [default: all columns but the label, id, sample, frame, type, element, x, y and z]")).value_name("COLUMN,..."),
            switch("folds_by_atom", "Split the folds by atom, as the paper does, which flatters the scores"),
            preset("`paper`: folds by atom"),
        ];
        [own, indicator_parameters()].concat()
    }
}

impl FlagList for nital_glass::StudySettings {
    fn flags() -> Vec<Arg> {
        let own = vec![
            count_from(2, "samples", "How many to make"),
            count_from(
                1,
                "directions",
                "Random directions of shear for each sample; a single one is +xy",
            ),
        ];
        [own, cooling(), indicator_parameters()].concat()
    }
}

fn effort() -> Vec<Arg> {
    vec![
        real("time", "Stop after this many seconds, for the whole command").value_name("SECONDS"),
        count(
            "rounds",
            "Stop after this many rounds in all [default: 200 more for a search, 40 more for a sweep; a quarter above 450 atoms]",
        ),
        preset(
            "`paper`: three basin-hopping runs of 200,000 steps per composition, which share nothing",
        ),
        switch(
            "no_motif_seeds",
            "Start from random structures alone, without cuts from fcc, decahedra and icosahedra",
        ),
        count(
            "keep",
            "How many of the lowest minima to keep for each composition [default: 100, or 16 in a sweep; above 450 atoms 12, or 2]",
        ),
        real(
            "interval",
            "Also keep the lowest minimum in each interval of the 422 fraction of this width",
        ),
    ]
}

fn temperatures() -> Vec<Arg> {
    vec![
        real("max_temperature", "In K").value_name("K"),
        real("temperature_step", "In K").value_name("K"),
        switch("classical", "Use Z_vib = Π kT/ħω in place of the quantum Π 1/(2 sinh(ħω/2kT))"),
    ]
}

impl FlagList for nital_nano::SearchSettings {
    fn flags() -> Vec<Arg> {
        let own = vec![
            count("steps", "Stop after this many minimisations in all"),
            real(
                "stop_at",
                "Stop on reaching this energy in eV, which has no other effect on the search",
            )
            .value_name("EV"),
        ];
        [own, effort()].concat()
    }
}

impl FlagList for nital_nano::SweepSettings {
    fn flags() -> Vec<Arg> {
        let own = vec![
            count_from(2, "atoms", "In each particle").required(true),
            count(
                "stride",
                "Take every so many compositions, and always both ends; 0 is all up to 450 atoms, and about 40 beyond",
            ),
        ];
        [own, effort()].concat()
    }
}

impl FlagList for nital_nano::StudySettings {
    fn flags() -> Vec<Arg> {
        let own = vec![
            count("isomers", "The composition m whose isomers get a search of their own [default: that of the lowest mixing energy]").value_name("M"),
            real("cutoff", "The isomers within this many eV of the best count for the probabilities").value_name("EV"),
        ];
        [nital_nano::SweepSettings::flags(), own, temperatures()].concat()
    }
}

impl FlagList for nital_nano::MapSettings {
    fn flags() -> Vec<Arg> {
        vec![
            list(count_from(2, "sizes", "The atoms in a particle")).value_name("N,..."),
            count_from(2, "compositions", "Evenly spaced, with both pure ends"),
            real("time", "Stop after this many seconds, for the whole command")
                .value_name("SECONDS"),
            count("rounds", "Stop after this many rounds in all for each size [default: 12]"),
        ]
    }
}

impl FlagList for nital_nano::OrderSettings {
    fn flags() -> Vec<Arg> {
        vec![
            text("composition", "The atoms to put on the sites, such as Ag752Cu1654, or their percentages [default: the file's]").value_name("FORMULA"),
            real("temperature", "Give the equilibrium at this temperature in place of the lowest ordering").value_name("K"),
            real("time", "Go on for this many seconds, for the whole command").value_name("SECONDS"),
            count_from(1, "rounds", "Go on for this many rounds [default: until it no longer gains, or 30 at a temperature]"),
        ]
    }
}

impl FlagList for nital_nano::MeltSettings {
    fn flags() -> Vec<Arg> {
        vec![
            real(
                "min_temperature",
                "The lowest temperature [default: well below the melting point]",
            )
            .value_name("K"),
            real("max_temperature", "The highest temperature [default: well above it]")
                .value_name("K"),
            real("time", "Go on for this many seconds, for the whole command")
                .value_name("SECONDS"),
            count_from(
                1,
                "rounds",
                "Go on to this many rounds in all [default: until the melting point is sure, or 60 more]",
            ),
        ]
    }
}

impl FlagList for ClusteringSettings {
    fn flags() -> Vec<Arg> {
        let methods = [
            ("kmeans", "K-means, with K by the silhouette"),
            ("gmm", "A Gaussian mixture, with K by the BIC"),
        ];
        let signatures = nital_nano::families::SIGNATURES.map(|signature| (signature, ""));
        vec![
            choice(
                "method",
                "[default: gmm for isomers of one composition, else kmeans]",
                &methods,
            ),
            list(choice("signatures", "The signatures to cluster on", &signatures)),
            count("k", "Use this many families"),
            count("max_k", "The most families to try"),
            switch(
                "strict_silhouette",
                "Take the K of the highest silhouette, as the paper does, not the first within 0.01 of it",
            ),
            real(
                "cutoff",
                "Leave out structures more than this many eV above the best of their composition",
            )
            .value_name("EV"),
        ]
    }
}

impl FlagList for nital_nano::ThermoSettings {
    fn flags() -> Vec<Arg> {
        [ClusteringSettings::flags(), temperatures()].concat()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::keywords::flattened;

    fn assert_flags_are_fields<T: FlagList>() {
        let flags: BTreeSet<String> =
            T::flags().iter().map(|flag| flag.get_id().to_string()).collect();
        assert_eq!(flags, flattened(&T::default()).keys().cloned().collect());
    }

    #[test]
    fn every_setting_has_its_flag() {
        assert_flags_are_fields::<Selection>();
        assert_flags_are_fields::<DescribeSettings>();
        assert_flags_are_fields::<RelaxSettings>();
        assert_flags_are_fields::<RunSettings>();
        assert_flags_are_fields::<DetectSettings>();
        assert_flags_are_fields::<CompressSettings>();
        assert_flags_are_fields::<nital_glass::QuenchSettings>();
        assert_flags_are_fields::<nital_glass::ShearSettings>();
        assert_flags_are_fields::<nital_glass::IndicatorSettings>();
        assert_flags_are_fields::<nital_glass::PredictSettings>();
        assert_flags_are_fields::<nital_glass::LearnSettings>();
        assert_flags_are_fields::<nital_glass::StudySettings>();
        assert_flags_are_fields::<nital_nano::SearchSettings>();
        assert_flags_are_fields::<nital_nano::MapSettings>();
        assert_flags_are_fields::<nital_nano::OrderSettings>();
        assert_flags_are_fields::<nital_nano::MeltSettings>();
        assert_flags_are_fields::<nital_nano::StudySettings>();

        assert_flags_are_fields::<nital_nano::ThermoSettings>();
    }
}
