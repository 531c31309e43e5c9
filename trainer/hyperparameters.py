"""The learner's constants, each with its reason. None depends on the corpus; docs/learner.md has the method.

Those that a stored model needs to give its vectors are part of its format, and are in `trainer/inference/`.
"""

from typing import Final

# Vectors and views

VECTOR_WIDTH: Final = 384
"""The default for a study. It is that of common small encoders, and twice as much measures no better."""
SAMPLE: Final = 4000
"""Axes and prototypes are estimated from this many documents at most, so their cost stops growing."""
LSA_WIDTH: Final = 256
"""Rare terms, such as a drug's name, need more axes than topics do."""
NARROW_VIEW: Final = 128
"""Few answers cannot fit a linear model on more axes, and clusters blur in more."""
FULL_VIEW: Final = 320
"""Near neighbours differ along minor axes. Beyond this many, the rest hold only noise."""
STRETCH: Final = 0.25
"""Components' views scale each axis by this power of its variance, so that few answers are explained by what
the corpus varies in most."""
VIEW_BLOCKS: Final[dict[str, dict[str, float]]] = {
    "gated": {"gated": 1.0, "whole": 0.25, "lexical": 0.25},
    "whole": {"whole": 1.0, "lexical": 0.8},
    "learned": {"learned": 1.0, "gated": 0.25, "whole": 0.25, "lexical": 0.2},
    "attended": {"attended": 1.0, "lexical": 0.6},
    "full": {"whole": 1.0, "second": 1.0, "lexical": 0.6},
    "local": {"whole": 1.0, "second": 1.0, "lexical": 0.3},
}
"""The weight of each block of features in each view. The backbones count alike, as each is better on some
aspects. Words count less in the local view, because they split a group by its wording."""
NEIGHBOURS: Final = 10
"""How many documents count as a document's near neighbours, as on a first page of search results."""
NEIGHBOUR_SHARPNESS: Final = 10.0
"""Smoothing weighs neighbours by a softmax of their cosines times this, so that the nearest count most."""
WHITENING_SHRINKAGE: Final = 0.5
"""The local view is whitened half way by the scatter among neighbours. All the way would amplify noise."""

# Groups

MOST_PROTOTYPES: Final = 800
"""Answers can join clusters but not split them, so the smaller the better. The limit keeps a refit within a
fraction of a second."""
GROUP_SIZE: Final = 0.5
"""Before any answer, a group is expected to hold this many times the root of the number of documents. Too
many groups cost less than too few."""
LINK_PRIOR: Final = ((10.0, 3.0), (0.0, 1.4))
"""The mean and deviation of the slope and of the intercept of the log odds that two prototypes are alike,
given their cosine. They are wide, so that the answers set how fine the groups are."""
USUAL_TIES: Final = 0.25
"""Both and neither make up at least this share of honest answers. Someone with fewer picks a side anyway."""
MOST_LINK_EVIDENCE: Final = 3.0
"""In nats, for one answer about two prototypes: an exemplar does not always stand for its cluster."""
GROUPINGS: Final = 16
GROUPING_NOISE: Final = 0.8
"""That many groupings are drawn, with this deviation on their log odds. Their mean keeps the doubt that one
grouping would hide, and their disagreement shows what to ask."""
GROUP_AXES: Final = 192
"""The groupings' mean is kept in this many dimensions: one for each of the larger groups."""
CLUSTERED_FROM, CLUSTERED_BY = (0.1, 0.35)
"""A corpus counts as clustered, from 0 to 1, as the share of neighbours' neighbours that are neighbours
exceeds that of shuffled data by these amounts."""

# Components

USUAL_LAPSES: Final = 0.1
"""How often a careful annotator is taken to answer at random. The floor stops a fit from bending to slips."""
CLASS_COUNTS: Final = (2, 3, 6)
"""More classes than this cannot be learned from scratch with few answers, and are left to the groups."""
SPACE_RANK: Final = 6
CLASS_PENALTY, SCALE_PENALTY, SPACE_PENALTY = (0.1, 0.05, 1.5)
"""On the squared weights. They let a typical document be fairly sure of its class, level or place."""
FIRMER_FROM, FIRMEST = (250, 4.0)
"""Later questions are about ever harder documents. From this many judgments the penalties grow in step, up to
this factor, which keeps the fit from bending to them."""
SMALLEST_SHARE: Final = 0.03
"""A component with less is not refitted until all compete again."""
SEARCH_GROWTH: Final = 1.25
"""All components compete, and the blend is fitted, when the judgments have grown by this factor."""
HALF_TRUST: Final = 30
"""At this many judgments the components get half their weight. Their first fits are mostly chance."""

# The blend

FOLDS: Final = 3
"""Each part is scored on a third of the anchors at a time. More folds would slow the refit."""
UNLIKELY_REGIME, LIKELY_GROUPS, LIKELY_COARSE = (0.02, 1.5, 0.15)
"""The prior odds of the grouped and the coarse regime against the graded one, which is the untrained model.
Both start at the first. Groups gain the second as far as the corpus is clustered, and coarse the third as far
as it is not. Coarse stays unlikely, because taking a fine aspect for a coarse one ruins its neighbours."""
LIKELY_UNEXPLAINED: Final = 0.4
"""Likewise for answers that no part explains, as far as the corpus is clustered, with most to lose."""
GRADED_WEIGHTS: Final[dict[str, float]] = {"full": 1.0, "components": 0.005}
CLUSTERED_WEIGHTS: Final[dict[str, float]] = {"smoothed": 1.0, "groups": 0.5}
DESCRIBED_WEIGHTS: Final[dict[str, float]] = {"gated": 0.6, "listed": 1.0}
"""The graded regime adds the second as far as the corpus is clustered, and the third as far as it is not. A
description is a weak guide, and costs near neighbours where the corpus has a structure of its own."""
ATTENDED_WEIGHT: Final = 2.0
"""A token gate counts twice the full view, but less in a clustered corpus, where it blurs groups."""
LEAST_ADDED: Final = 0.05
"""Of any addition, so that answers can raise it."""
GROUPED_WEIGHTS: Final[dict[str, float]] = {
    **{"groups": 2.0, "full": 0.7, "smoothed": 0.5, "attended": 0.15},
    **{"gated": 0.03, "listed": 0.03, "components": 0.005},
}
COARSE_WEIGHTS: Final[dict[str, float]] = {
    **{"components": 1.0, "learned components": 2.5},
    **{"gated": 0.06, "full": 0.03, "listed": 0.05, "groups": 0.01},
}
"""Views keep a small weight, to order the documents that the groups or the components find alike."""
WEIGHT_DEVIATION: Final = 0.45
"""The prior's deviation on a log weight, so that it takes over a nat of evidence to double one."""
SLOPES: Final[dict[str, float]] = {"graded": 5.5, "grouped": 5.0, "coarse": 3.0, "unexplained": 0.0}
SLOPE_DEVIATION: Final = 0.4
"""How fast the log odds of being alike are expected to rise with the cosine, and the deviation of its log. In
a fine aspect nearer documents are much likelier to be alike; the components' cosines span a wider range."""
FAR: Final = 0.9
"""Two documents are far apart if their cosine is within this quantile of all pairs'."""
FINE_BOTH, COARSE_BOTH = ((0.1, 0.04), (0.45, 0.3))
BOTH_STRENGTH: Final = 30
"""The expected share of "both" in "both" and "neither", with one far side and with two, as sure as after that
many answers. In a fine aspect a far side is alike only by a slip."""
MOST_BLEND_ANSWERS: Final = 150
"""No regime is exactly right, so more answers than this count as only this many. A slight edge in predicting
answers then never outweighs the prior, however many there are."""
SMALLEST_WEIGHT: Final = 0.004
"""A part with less of the blend changes no ranking, and is not computed."""
WORTH_A_BACKBONE: Final = 0.03
"""Parts with less than this between them do not repay the time that the second backbone takes to read."""

# Questions

NEIGHBOUR_SHARE: Final = 0.1
"""At least this share of the questions are among near neighbours, whatever the model believes. They are where
a wrong belief shows."""
NEAR_SHARE: Final = 0.02
FAR_SHARE: Final = 0.5
"""The sides of such a question come from this share of the pool that is nearest to the anchor. This often one
may come from anywhere, which tells a coarse aspect from a fine one."""
COARSE_ON_TRIAL: Final = 0.4
"""The odds that an aspect is coarse are raised to this power for the components' share of the questions,
as they learn slowly from near neighbours and could otherwise not prove themselves."""
GROUPS_ON_TRIAL: Final = 0.3
"""At least this share of a graded aspect's questions go to the groups, so that they can prove themselves. In
a clustered corpus more do, as the groups gain there long before held-out answers can show it."""
SURPRISE: Final = 0.05
"""The groupings' chance of a link is mixed this far with plain likeness, as all of them can be wrong."""
EXEMPLARS: Final = 3
"""A cluster is shown by one of its most typical documents."""
FEWEST_TO_CHOOSE: Final = 8
"""Before this many judgments the components know too little to choose by."""
SHORTLIST, CANDIDATES, DRAWS = (500, 600, 48)
"""Documents, questions and posterior draws that the components' selector weighs in a tenth of a second."""
DRAW_SPREAD: Final = 0.4
"""Draws stay this much nearer to the fit than Laplace has it, whose tails favour outlying documents."""
REUSE: Final = 0.8
"""A question's worth shrinks by this for each time that one of its documents has been judged. Part of what
makes a document hard is its own, and does not carry over to others."""

# A language model's answers

FEWEST_COMPARED: Final = 30
"""Its answers count for nothing until this many have been compared with people's."""
TRUSTED_FROM, TRUSTED_BY, TRUST_STEPS = (0.35, 0.65, 3)
"""Its weight rises from none to the most between these reliabilities, where guessing is 0 and never erring
is 1. Aspects go together, so answering by another one reaches about the first. It rises in steps, so that it
does not change with every answer."""
LEAST_PEOPLE_KAPPA: Final = 0.4
"""People who agree less than this with each other do not lower the bar for the model any further."""
MODEL_WEIGHT: Final = 0.9
"""The most that one of its answers weighs. Its lapses and its leaning are fitted besides, as anyone's are."""
MODEL_LEVERAGE, MODEL_BLEND_LEVERAGE = (5, 1)
"""Its errors repeat, and do not cancel as slips do. So in the components and a deep retrain, all its answers
weigh at most the first for each of people's. In the blend, which decides what kind of aspect it is and how
much each part counts, they weigh at most the second."""
OVERRULED: Final = 0.01
"""What is left of its answer's weight once a person has judged the anchor with one of the sides."""
MOST_MODEL_EVIDENCE: Final = 2.5
"""In nats, for all its answers about two prototypes. One answer of a person's can say more."""
MODEL_SAMPLE: Final = 1500
"""The components learn from at most this many of its answers, so that their cost stops growing."""
MODEL_SEARCH_GROWTH: Final = 2
"""As `SEARCH_GROWTH`, for its answers, which come by the hundred."""
REVIEW_SHARE: Final = 0.3
"""Of people's questions, while its answers count. The others measure it, and the gain, without bias."""
REVIEW_SHORTLIST, DOUBTFUL_SHARE = (600, 0.1)
"""That many of its answers are weighed for a review, and this share of them is doubtful by each sign."""

# The deep retrain

GATE_AXES: Final = 96
GATE_DEVIATION: Final = 0.07
GATE_STEPS: Final = 8
"""A token gate reads this many whitened axes of a token's state, with this prior deviation on each. Together
they let a word count about twice or half as much as usual. Further steps change nothing."""
CUE_DEVIATION: Final = 0.15
"""Likewise for each cue, such as a token's rarity or place. There are few, and each can matter more."""
GATE_FOLDS: Final = 8
"""With fewer, the luck of the split often hides what a gate gains."""
GATE_TOKENS, GATE_CHARACTERS = (1_000_000, 3000)
"""How much text the gates learn from, in all and of one document, so that its states fit in a gigabyte."""
TARGET_WIDTH: Final = 32
"""Of the branch's output. A coarse aspect needs no more."""
DOUBT: Final = 0.1
"""A head has been fitted to the judged documents, so it is this much less sure of them than it says."""
TUNED_LAYERS, EPOCHS = (4, 3)
LAYER_RATE, OUTPUT_RATE = (3e-4, 1e-3)
"""What a processor trains in about a minute. The rates are high, as there are only a few hundred steps."""
TRAINED_TOKENS: Final[dict[str, int]] = {"cpu": 110_000, "cuda": 2_000_000}
"""How much text is trained on, the most judged documents first."""
CHECK_ALLOWANCE: Final = 2.0
"""In nats, how far a retrain that only adds parts may trail on an aspect's checks. That is about the chance
variation of a few dozen checks. Any other retrain must not trail at all."""

# Measuring the gain

NEAR_RANK: Final = 200
"""A side counts as a near neighbour if some model ranks it this high. Further ones tell only the trend."""
TARGETED_WEIGHT, MOST_TARGETED = (0.5, 80)
"""Targeted questions are picked by more than their ranks. So each counts less, and all count as this many at
most, or their bias would come to outweigh the checks."""
RANK_SLOPE, RANK_SLOPE_DEVIATION, LEVEL_DEVIATION = (-0.75, 0.5, 2.0)
"""The prior on the log odds of being alike. They fall with the log rank, which all models share equally."""
CLOSEST, CLOSENESS_DEVIATION = (1.03, 0.7)
"""They may also follow the log of a cosine's distance from the first, with a slope of the second's size. A
coarse aspect needs that: its ranks mean little within a class."""
CHOSEN_DEVIATION: Final = 0.3
"""How far the log odds may differ between the checks and other questions, which are picked for being hard."""
CHANCE_EXCESS: Final = 1.5
"""In standard deviations, how many more sides may be picked than were alike, and still be chance."""
LEVEL_ERROR, TREND_ERROR = (0.2, 0.25)
"""What the regression misses with any number of answers: in log odds, and in the log of a gain."""
MOST_EVIDENCE: Final = 600
"""The latest of the checks, and as many of the other answers. Older ones were scored by much older heads."""
CURVE_POINTS: Final = 6
"""Earlier models on the curve. Each is scored anew at every measurement."""
