"""A toolbox with a decorated operator, over classes from `creator`."""

from deap import base, creator, tools

NEEDS = ["deap.creator", "deap.tools"]
REPORT = "https://github.com/DEAP/deap/issues/85"
creator.create("Best", base.Fitness, weights=(1.0,))
creator.create("Genome", list, fitness=creator.Best)
value = base.Toolbox()
value.register("new", lambda: creator.Genome([1, 2]))
value.register("score", lambda genome: (sum(genome),))
value.decorate("score", tools.DeltaPenalty(lambda genome: genome[0] > 0, -7))
PROBE = "result = v.score(v.new()), v.new().fitness.weights"
