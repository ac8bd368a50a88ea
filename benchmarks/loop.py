"""What ranking buys on a gold corpus: `python benchmarks/loop.py DATA WORK PART...`.

DATA and WORK are as for classifier.py. The parts are cai, simulate and shift.
"""

import numpy as np
from setting import DATA, WORK, gdtb, run
from sklearn.metrics import roc_auc_score

import augment
from augment.cli.commands.retrain import show as show_round
from augment.cli.commands.simulate import show as show_simulation
from augment.corpus import corpora
from augment.discourse.senses import roll_up
from augment.experiments import simulation
from augment.model import ranking
from augment.reporting import plots
from augment.selection import mining


def cai():
    """Unreviewed TED pairs: on GDTB's own relations, and by Cai's protocol."""
    space = gdtb()
    augment.extract(space, "ted", [DATA / "ted" / "transcripts.csv"], sample=0)
    show_round(augment.retrain(space, "gdtb", weak=True, cai=True))


def simulate():
    result = augment.simulate(gdtb(), "gdtb")
    plots.simulation(result, WORK / "simulation.png")
    show_simulation(result, WORK / "simulation.png")


def shift():
    """How well the score picks out GDTB's stripped pairs that should be doubted."""
    space = gdtb()
    model = space.model(augment.train(space, "gdtb", weak=False).name)
    labels, have = model.settings.labels, corpora.training_counts(space)
    documents = {r.document for r in corpora.load(space, "gdtb") if r.split == "train"}
    pairs, gold = simulation.stripped(space, "gdtb", documents, model.settings)
    vectors = model.encoder.vectors(pairs, space.cache)
    _, moved = ranking.rank(pairs, model.head.level2(vectors), vectors, labels, have, [], horizon=0)

    def auc(doubtful, groups):
        doubtful, groups, found = np.array(doubtful), np.array(groups), []
        for rows in (groups == group for group in np.unique(groups)):
            if weight := min(doubtful[rows].sum(), (~doubtful[rows]).sum()):
                found.append((roc_auc_score(doubtful[rows], moved[rows]), weight))
        scores, weights = zip(*found, strict=True)
        return f"AUC {np.average(scores, weights=weights):.2f}"

    entries = mining.connectives(space).entries
    kept = [entries[pair.connective].omissibility != "freely omissible" for pair in pairs]
    wrong = [p.main_sense not in roll_up(g.senses, 2) for p, g in zip(pairs, gold, strict=True)]
    print(len(pairs), "pairs")
    print("not the connective's usual sense:", auc(wrong, [pair.connective for pair in pairs]))
    print("not freely omissible, within a sense:", auc(kept, [pair.main_sense for pair in pairs]))
    print("not freely omissible, across senses:", auc(kept, [0] * len(pairs)))


if __name__ == "__main__":
    run(cai, simulate, shift)
