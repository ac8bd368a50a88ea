"""Having the encoder check mined pairs.

To fit its weights again: `python -m augment.selection.checking CORPUS SPLITS`.
"""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import islice

from augment.discourse.progress import Track, silent
from augment.discourse.relation import Relation
from augment.extraction.explicit import reranker
from augment.extraction.explicit.miner import Candidate, Miner
from augment.workspace import Workspace

AT_ONCE = 256


def is_at_hand(workspace: Workspace) -> bool:
    """Whether text is skimmed with the encoder that checks, which is then downloaded anyway."""
    if not (run := workspace.current_run):
        return False
    from augment.model.classifier import saved_settings
    from augment.model.skimming import Skimmer

    return Skimmer.serving(saved_settings(workspace.runs.find(run))).encoder == reranker.ENCODER


def checked(miner: Miner, pairs: Iterable[Relation], track: Track = silent) -> Iterator[Relation]:
    """Each of the miner's candidates is dropped, or made a pair. Other pairs pass as they are."""
    final, waiting = replace(miner, provisional=None), iter(track(pairs, "Checking boundaries"))
    reader = cache(_reader)
    while some := list(islice(waiting, AT_ONCE)):
        if candidates := [pair for pair in some if isinstance(pair, Candidate)]:
            yield from reranker.load()(final, reader(), candidates)
        yield from (pair for pair in some if not isinstance(pair, Candidate))


def _reader() -> reranker.Read:
    from augment.model.words import WordReader  # Only this needs torch.

    return WordReader(reranker.ENCODER, reranker.LAYER)


if __name__ == "__main__":
    from augment.extraction.explicit import fitting

    fitting.fit_reranker(fitting.training_examples(*sys.argv[1:]), _reader()).save(reranker.WEIGHTS)
