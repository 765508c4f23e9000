//! `facerec-lab grf train`: from labelled photos to a pack.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::ValueEnum;
use facerec::{
    Engine, Pick,
    internals::{
        CHANNELS, Channel, GreyFace, GrfMember, GrfModel, Maps, Pack, PairForm, Patch, Pooling, Provenance,
    },
    tools::{
        dataset::{Groups, Half},
        metrics::{Roc, accuracy, best_threshold},
        pairs::Pair,
        plot::{Chart, Style},
    },
};
use fastrand::Rng;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{
    Common, admm,
    cluster::{self, Cluster},
    descriptors::Descriptor,
    grey_faces,
    lda::{self, Lda},
    sample::{self, HELD_OUT, Source, TRAINING},
    search::{Distances, Objective},
    selection::{self, channel_distances, patch_distances},
    svm::{Classifier, Features, Problem},
    work::Work,
};
use crate::{
    calibrate::{GROUP_MARGIN, MIXED_MARGIN, thresholds},
    faces::map_faces,
    packs::{self, Target},
};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Choice {
    /// Whichever of the next four does best on the held-out people
    Best,
    Mean,
    Variance,
    Moment,
    Max,
    /// The sum of mean, variance and moment: three times the size and the work
    Fusion,
}

/// Select channels and patches, fit their projections, train the classifier by ADMM, and put the model in a pack
#[derive(clap::Args)]
pub struct Args {
    /// A folder for each person, or a list of labelled pairs
    source: PathBuf,
    /// How cells are pooled
    #[arg(long, default_value = "best")]
    pooling: Choice,
    /// Patches to select
    #[arg(long, value_name = "N", default_value_t = 240, value_parser = clap::value_parser!(u16).range(1..=1024))]
    patches: u16,
    /// Pairs to train on from a folder: half of two people, half of one
    #[arg(long, value_name = "N", default_value_t = 400_000)]
    pairs: usize,
    /// Groups of look-alikes to set thresholds on, as for `calibrate` [default: the held-out people, with a margin]
    #[arg(long, value_name = "DIR")]
    groups: Option<PathBuf>,
    /// Share ADMM among the ranks that mpirun started. Each must see the photos, or a shared --work
    #[arg(long)]
    mpi: bool,
    /// Also solve in one piece, and print how far ADMM's objective is from that
    #[arg(long)]
    check_objective: bool,
    /// Draw held-out accuracy against channels, patches and pairs in this folder
    #[arg(long, value_name = "DIR")]
    plot: Option<PathBuf>,
    /// The model's terms of use, which `facerec info` prints
    #[arg(long, default_value = "Those of the photos that it was trained on.")]
    terms: String,
    #[command(flatten)]
    common: Common,
    #[command(flatten)]
    admm: admm::Settings,
    #[command(flatten)]
    target: Target,
}

type Curve = Vec<(f64, f64)>;

#[derive(Serialize, Deserialize)]
struct Selection {
    channels: [Channel; CHANNELS],
    patches: Vec<Patch>,
    /// The held-out TPR of the best subset of each size: of channels, and of patches.
    curves: [Curve; 2],
}

struct Trained {
    pooling: Pooling,
    ldas: Vec<Lda>,
    classifier: Classifier,
    held_out_scores: Vec<f32>,
}

struct Training<'a> {
    args: &'a Args,
    cluster: &'a dyn Cluster,
    work: Work,
    faces: Vec<GreyFace>,
    pairs: Vec<Pair>,
    held_out: Vec<Pair>,
}

pub fn run(args: &Args) -> Result<()> {
    let cluster = cluster::join(args.mpi)?;
    train(args, &*cluster).inspect_err(|error| {
        if cluster.size() > 1 {
            eprintln!("facerec-lab: rank {}: {error:#}", cluster.rank());
            cluster.abort();
        }
    })
}

/// Rank 0 runs a stage first, so that the others can read it from a shared folder.
fn in_turn<T>(cluster: &dyn Cluster, stage: impl Fn() -> Result<T>) -> Result<T> {
    let early = (cluster.rank() == 0).then(&stage).transpose()?;
    cluster.sum(&mut [0.0]);
    early.map_or_else(stage, Ok)
}

fn train(args: &Args, cluster: &dyn Cluster) -> Result<()> {
    let (base, source) = (args.target.base()?, Source::read(&args.source)?);
    let (mut pack, finder) = (Pack::parse(&base)?.0, packs::finder(&base)?);
    args.plot.as_deref().map(std::fs::create_dir_all).transpose()?;
    let work = args.common.work(source.photos(), &finder)?;
    let pick =
        if matches!(&source, Source::Pairs(list) if list.is_lfw) { Pick::Central } else { Pick::Largest };
    let faces = in_turn(cluster, || grey_faces(&work, &finder, source.photos(), pick))?;
    let pairs = source
        .pairs(&faces, args.pairs / 2, &mut Rng::with_seed(args.common.seed))
        .with_context(|| args.source.display().to_string())?;
    let held_out = pairs.iter().copied().filter(|pair| pair.fold == HELD_OUT).collect();
    let training =
        Training { args, cluster, work: work.after(&(&pairs, args.patches)), faces, pairs, held_out };

    let selection = in_turn(cluster, || training.work.stage("selection", || Ok(training.select())))?;
    let poolings = [Pooling::Mean, Pooling::Variance, Pooling::Moment, Pooling::Max];
    let poolings = match args.pooling {
        Choice::Best => &poolings[..],
        Choice::Fusion => &poolings[..3],
        single => &poolings[single as usize - 1..][..1],
    };
    let mut members =
        poolings.iter().map(|&pooling| training.member(&selection, pooling)).collect::<Result<Vec<_>>>()?;
    if cluster.rank() > 0 {
        return Ok(());
    }
    if args.pooling == Choice::Best {
        let quality = |member: &Trained| training.accuracy(&member.held_out_scores);
        members = members.into_iter().max_by(|a, b| quality(a).total_cmp(&quality(b))).into_iter().collect();
    }
    for (name, curve) in ["channels", "patches"].into_iter().zip(&selection.curves) {
        training.plot(name, "nearest neighbour's TPR at an FPR of 0.1%", Style::Lines, curve.clone())?;
    }

    let name = format!(
        "{:?} pooling of {} patches",
        members.iter().map(|member| member.pooling).collect::<Vec<_>>(),
        selection.patches.len()
    );
    let member = |Trained { pooling, ldas, classifier, .. }: &Trained| GrfMember {
        pooling: *pooling,
        projections: ldas.iter().map(Lda::quantized).collect(),
        weights: classifier.weights.clone(),
    };
    let strangers = (0..training.held_out.len()).filter(|&pair| !training.held_out[pair].same);
    let scores =
        strangers.map(|pair| members.iter().map(|member| member.held_out_scores[pair]).sum()).collect();
    pack.grf = Some(GrfModel {
        provenance: Provenance {
            name: name.replace(['[', ']'], "").to_lowercase(),
            terms: args.terms.clone(),
        },
        channels: selection.channels,
        patches: selection.patches,
        form: args.common.form(),
        members: members.iter().map(member).collect(),
        bias: members.iter().map(|member| member.classifier.bias).sum(),
        thresholds: thresholds(scores, 1.0, MIXED_MARGIN).context(
            "too few held-out pairs of two people to set thresholds: give more people or more --pairs",
        )?,
    });
    if let Some(groups) = &args.groups {
        let thresholds = look_alike_thresholds(&Engine::from_pack(&pack.to_bytes())?, &finder, groups)?;
        pack.grf.iter_mut().for_each(|model| model.thresholds.clone_from(&thresholds));
    }
    args.target.save(&pack)
}

fn look_alike_thresholds(engine: &Engine, finder: &Engine, folder: &Path) -> Result<Vec<(f32, f32)>> {
    let Groups { photos, groups, .. } = Groups::read(folder, Half::Fit)?;
    let features =
        map_faces((finder, || engine.session()), &photos, Pick::Largest, |session, _, frame, face| {
            Ok(session.embed_grf(frame, face)?.clone())
        })?;
    let score = |a: usize, b: usize| engine.score(features[a].as_ref()?, features[b].as_ref()?).ok();
    let with_earlier =
        |b: usize| (0..b).filter(|&a| groups[a] == groups[b]).filter_map(|a| score(a, b)).collect::<Vec<_>>();
    let scores = (0..photos.len()).into_par_iter().flat_map_iter(with_earlier).collect();
    thresholds(scores, 1.0, GROUP_MARGIN)
        .with_context(|| format!("{}: too few different faces", folder.display()))
}

impl Training<'_> {
    fn select(&self) -> Selection {
        let (faces, pairs) = sample::for_selection(&self.faces, &self.pairs);
        let search = |distances: Distances, size: usize| {
            let objective = |fold, folds| Objective::new(&distances, &pairs, |pair| pair.fold == fold, folds);
            let (subsets, held_out) = (objective(TRAINING, 2).search(size), objective(HELD_OUT, 1));
            let curve: Curve =
                subsets.iter().map(|subset| (subset.len() as f64, held_out.of(subset))).collect();
            (subsets, curve)
        };
        let (all, pool) = (selection::channels(&faces), Patch::pool());
        let (subsets, by_channels) = search(channel_distances(&faces, &all, &pairs), 2 * CHANNELS);
        let channels = selection::chosen(&all, &subsets[CHANNELS - 1]);
        let (mut subsets, by_patches) = search(
            patch_distances(&faces, Descriptor::Grf(channels, Pooling::Mean), &pairs),
            self.args.patches.into(),
        );
        Selection {
            channels,
            patches: subsets.pop().into_iter().flatten().map(|index| pool[index]).collect(),
            curves: [by_channels, by_patches],
        }
    }

    fn member(&self, selection: &Selection, pooling: Pooling) -> Result<Trained> {
        let Common { cost, seed, .. } = self.args.common;
        let (descriptor, form, work) = (
            Descriptor::Grf(selection.channels, pooling),
            self.args.common.form(),
            self.work.after(&pooling),
        );
        let training = sample::bootstrapped(&self.pairs, &mut Rng::with_seed(seed));
        let (ldas, features) = in_turn(self.cluster, || {
            let described = std::cell::LazyCell::new(|| descriptor.describe(&self.faces, &selection.patches));
            let distinct: Vec<_> = self.pairs.iter().copied().filter(|pair| pair.fold == TRAINING).collect();
            let ldas = work.stage("lda", || lda::fit(&described, &distinct))?;
            let bytes =
                work.bytes("features", || Ok(bytemuck::cast_vec(lda::project(&described, &ldas).bytes)))?;
            Ok((ldas, Features { length: bytes.len() / self.faces.len(), bytes: bytemuck::cast_vec(bytes) }))
        })?;

        let problem = Problem::new(&features, form, cost, &training);
        let solution = admm::solve(
            &problem,
            &training,
            self.args.admm,
            seed,
            (self.cluster, &work.after(&(form, cost))),
        )?;
        let classifier = problem.classifier(&solution);
        let member = Trained {
            pooling,
            ldas,
            held_out_scores: classifier.scores(&features, form, &self.held_out),
            classifier,
        };
        if self.cluster.rank() > 0 {
            return Ok(member);
        }
        let objective = |solution: &[f32]| Problem::penalty(solution) + problem.loss(solution, &training);
        let (reached, held_out) = (objective(&solution), self.accuracy(&member.held_out_scores));
        let in_float = self.accuracy(&self.float_scores(descriptor, &selection.patches, &member));
        println!(
            "{pooling:?}: {} values, {} pairs, objective {reached:.2}; held out {:.2}%, in float {:.2}%",
            features.length,
            training.len(),
            100.0 * held_out,
            100.0 * in_float
        );
        if self.args.check_objective {
            let single: f64 = work
                .after(&(form, cost))
                .stage("single", || Ok(objective(&problem.solve(&training, seed))))?;
            println!("single solver {single:.2}, gap {:.3}%", 100.0 * (reached / single - 1.0));
        }
        if self.args.plot.is_some() {
            let sizes =
                [256, 64, 16, 4].map(|share| training.len() / share).into_iter().filter(|&size| size > 1);
            let scores = |size: usize| {
                problem.classifier(&problem.solve(&training[..size], seed)).scores(
                    &features,
                    form,
                    &self.held_out,
                )
            };
            let points = sizes
                .map(|size| (size as f64, self.tpr(&scores(size))))
                .chain([(training.len() as f64, self.tpr(&member.held_out_scores))]);
            self.plot("pairs", "classifier's TPR at an FPR of 0.1%", Style::LogLines, points.collect())?;
        }
        Ok(member)
    }

    /// The held-out scores with nothing rounded after the maps, to show what quantising costs.
    fn float_scores(&self, descriptor: Descriptor, patches: &[Patch], member: &Trained) -> Vec<f32> {
        let mut is_used = vec![false; self.faces.len()];
        self.held_out.iter().flat_map(|pair| pair.photos).for_each(|photo| is_used[photo] = true);
        let project = |maps: &mut Maps, (face, is_used): (&GreyFace, &bool)| {
            let prepared = is_used.then(|| descriptor.prepare(maps, face))?;
            let each = patches.iter().zip(&member.ldas).flat_map(|(&patch, lda)| {
                prepared.with(patch, |values| lda.apply(values).collect::<Vec<_>>())
            });
            Some(each.collect::<Vec<f32>>())
        };
        let features: Vec<_> = self
            .faces
            .par_iter()
            .zip(&is_used)
            .map_init(Maps::default, project)
            .map(Option::unwrap_or_default)
            .collect();
        let is_difference = self.args.common.form() == PairForm::Difference;
        let score = |Pair { photos: [a, b], .. }: &Pair| {
            let inputs: Vec<f32> = features[*a]
                .iter()
                .zip(&features[*b])
                .map(|(a, b)| if is_difference { a - b } else { a * b }.abs().sqrt())
                .collect();
            facerec::internals::dot(&inputs, &member.classifier.weights) + member.classifier.bias
        };
        self.held_out.par_iter().map(score).collect()
    }

    /// On as many held-out pairs of two people as of one, at their best threshold.
    fn accuracy(&self, scores: &[f32]) -> f64 {
        let of_kind = |same: bool| {
            scores
                .iter()
                .zip(&self.held_out)
                .filter(move |(_, pair)| pair.same == same)
                .map(move |(&score, _)| (score, same))
        };
        let balanced: Vec<_> = of_kind(true).zip(of_kind(false)).flat_map(<[_; 2]>::from).collect();
        accuracy(&balanced, best_threshold(balanced.clone()))
    }

    fn tpr(&self, scores: &[f32]) -> f64 {
        Roc::of(scores.iter().zip(&self.held_out).map(|(&score, pair)| (score, pair.same))).tar_at(1e-3)
    }

    fn plot(&self, name: &str, measure: &str, style: Style, points: Curve) -> Result<()> {
        let Some(folder) = &self.args.plot else { return Ok(()) };
        let chart = Chart {
            title: "GRF on held-out people",
            axes: [name, measure],
            style,
            series: vec![(String::new(), points)],
        };
        chart.save(&folder.join(format!("grf-{name}.svg")))
    }
}
