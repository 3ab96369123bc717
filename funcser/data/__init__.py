"""A prefetching data loader that resumes at exactly the next example."""

from ._dataset import ChunkDataset

__all__ = ["ChunkDataset"]
