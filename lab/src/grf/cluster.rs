//! The processes that share a training run: this one alone, or those that `mpirun` started.

use anyhow::Result;

pub trait Cluster {
    fn rank(&self) -> usize;
    fn size(&self) -> usize;
    /// Replaces `values` with their sum over all ranks.
    fn sum(&self, values: &mut [f64]);
    /// Ends every rank, so that none waits for one that has failed.
    fn abort(&self) {}
}

pub struct Alone;

impl Cluster for Alone {
    fn rank(&self) -> usize {
        0
    }

    fn size(&self) -> usize {
        1
    }

    fn sum(&self, _: &mut [f64]) {}
}

#[cfg(feature = "mpi")]
impl Cluster for mpi::environment::Universe {
    fn rank(&self) -> usize {
        mpi::traits::Communicator::rank(&self.world()) as usize
    }

    fn size(&self) -> usize {
        mpi::traits::Communicator::size(&self.world()) as usize
    }

    fn sum(&self, values: &mut [f64]) {
        use mpi::{collective::SystemOperation, traits::CommunicatorCollectives};
        self.world().all_reduce_into(&values.to_vec()[..], values, SystemOperation::sum());
    }

    fn abort(&self) {
        mpi::traits::Communicator::abort(&self.world(), 2)
    }
}

pub fn join(over_mpi: bool) -> Result<Box<dyn Cluster>> {
    if !over_mpi {
        return Ok(Box::new(Alone));
    }
    #[cfg(feature = "mpi")]
    return Ok(Box::new(
        anyhow::Context::context(
            mpi::initialize_with_threading(mpi::Threading::Funneled),
            "MPI did not start",
        )?
        .0,
    ));
    #[cfg(not(feature = "mpi"))]
    anyhow::bail!("--mpi needs a build with `--features mpi`")
}

/// Rank 0 runs a stage first, so that the others can read it from a shared folder.
pub fn in_turn<T>(cluster: &dyn Cluster, stage: impl Fn() -> Result<T>) -> Result<T> {
    let early = (cluster.rank() == 0).then(&stage).transpose()?;
    cluster.sum(&mut [0.0]);
    early.map_or_else(stage, Ok)
}
