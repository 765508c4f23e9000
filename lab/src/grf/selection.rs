//! The distances that channels and patches are chosen by: the paper's sections 4.2 and 4.3.

use std::array;

use facerec::{
    internals::{
        CHANNELS, Channel, GreyFace, Maps, Patch, Pooling, Pools, normalize_like_sift, quantize_descriptor,
        vectorized,
    },
    tools::{pairs::Pair, progress},
};
use rayon::prelude::*;

use super::{
    descriptors::{Described, Descriptor},
    search::Distances,
};

/// Two values for each of 4x4 cells, and for each of their 4x4 sub-cells.
const META_DIMENSIONS: usize = 544;
/// Patches described at a time, for all faces.
const PATCHES_AT_A_TIME: usize = 256;
/// The strength that a channel's shift brings it nearest to: eleven times this is clipped.
const RESPONSE_RMS: f64 = 90.0;

/// The 112 channels, each with the shift that suits `faces`.
pub fn channels(faces: &[GreyFace]) -> Vec<Channel> {
    let (mut maps, mut channels) =
        (Maps::default(), Channel::all().map(|channel| (channel, 0.0)).collect::<Vec<_>>());
    let sample: Vec<_> = faces.iter().step_by(faces.len().div_ceil(64)).collect();
    for face in &sample {
        maps.load(face);
        for (channel, energy) in &mut channels {
            let rows = maps.map(*channel);
            *energy += rows.flatten().map(|&response| i64::from(response).pow(2)).sum::<i64>() as f64;
        }
    }
    let shift = |energy: f64| {
        libm::log2((energy / (sample.len() * size_of::<GreyFace>()) as f64).sqrt() / RESPONSE_RMS).round()
            as u8
    };
    channels.into_iter().map(|(channel, energy)| Channel { shift: shift(energy), ..channel }).collect()
}

/// The members of `subset`, in the order that the engine needs.
pub fn chosen(channels: &[Channel], subset: &[usize]) -> [Channel; CHANNELS] {
    let mut indices: [usize; CHANNELS] = array::from_fn(|member| subset[member]);
    indices.sort_unstable();
    indices.map(|index| channels[index])
}

fn distances(described: &Described, pairs: &[Pair]) -> Vec<Vec<u16>> {
    let of_pair = |pair: &Pair| {
        vectorized(
            #[inline(always)]
            || {
                let mut distances = vec![0; described.patches];
                for (patch, distance) in distances.iter_mut().enumerate() {
                    let mut squares = 0;
                    for (&a, &b) in
                        described.of(pair.photos[0], patch).iter().zip(described.of(pair.photos[1], patch))
                    {
                        let difference = i32::from(i16::from(a) - i16::from(b));
                        squares += difference * difference;
                    }
                    // Descriptors are 200 long, so this is at most 40,000.
                    *distance = (squares / 4) as u16;
                }
                distances
            },
        )
    };
    let by_pair: Vec<Vec<u16>> = pairs.par_iter().map(of_pair).collect();
    (0..described.patches)
        .into_par_iter()
        .map(|patch| by_pair.iter().map(|distances| distances[patch]).collect())
        .collect()
}

/// Distances by each channel's meta feature.
pub fn channel_distances(faces: &[GreyFace], channels: &[Channel], pairs: &[Pair]) -> Distances {
    let bar = progress::bar("channels", channels.len());
    let mut bytes = vec![0; faces.len() * CHANNELS * META_DIMENSIONS];
    let of_four = |four: &[Channel; CHANNELS]| {
        let rows = bytes.par_chunks_mut(CHANNELS * META_DIMENSIONS).zip(faces);
        rows.for_each_init(
            || (Maps::default(), Pools::new(Pooling::Mean)),
            |(maps, pools), (bytes, face)| {
                vectorized(
                    #[inline(always)]
                    || pools.fill(maps, face, four),
                );
                write_meta_features(pools, bytes);
            },
        );
        bar.inc(CHANNELS as u64);
        distances(&Described { bytes: bytes.clone(), patches: CHANNELS, dimensions: META_DIMENSIONS }, pairs)
    };
    Distances(channels.as_chunks().0.iter().flat_map(of_four).collect())
}

fn write_meta_features(pools: &Pools, bytes: &mut [i8]) {
    let cells = |side: usize| {
        (0..(32 / side).pow(2)).map(move |cell| (cell % (32 / side) * side, cell / (32 / side) * side, side))
    };
    // Means, so that the two layers are on one scale.
    let means = cells(8).chain(cells(2)).map(|(x, y, side)| {
        pools.sums().sum([x, x + side], [y, y + side]).map(|sum| sum as f32 / (side * side) as f32)
    });
    let means: Vec<_> = means.collect();
    for (channel, bytes) in bytes.chunks_mut(META_DIMENSIONS).enumerate() {
        let mut feature: [f32; META_DIMENSIONS] =
            array::from_fn(|index| means[index / 2][2 * channel + index % 2]);
        normalize_like_sift(&mut feature);
        bytes.iter_mut().zip(feature).for_each(|(byte, value)| *byte = quantize_descriptor(value));
    }
}

/// Distances by each patch of the pool.
pub fn patch_distances(faces: &[GreyFace], descriptor: Descriptor, pairs: &[Pair]) -> Distances {
    let (pool, dimensions) = (Patch::pool(), descriptor.dimensions());
    let bar = progress::bar("patches", pool.len());
    let prepared: Vec<_> =
        faces.par_iter().map_init(Maps::default, |maps, face| descriptor.prepare(maps, face)).collect();
    let mut described = Described { bytes: Vec::new(), patches: 0, dimensions };
    let of_some = |patches: &[Patch]| {
        described.patches = patches.len();
        described.bytes.resize(faces.len() * patches.len() * dimensions, 0);
        described
            .bytes
            .par_chunks_mut(patches.len() * dimensions)
            .zip(&prepared)
            .for_each(|(bytes, face)| face.write(patches, bytes));
        bar.inc(patches.len() as u64);
        distances(&described, pairs)
    };
    Distances(pool.chunks(PATCHES_AT_A_TIME).flat_map(of_some).collect())
}
