"""Optimisers and their operators as pure JAX, for any fitness function. Everything here minimises."""

from evomine.evolution.algorithm import AbstractAlgorithm, Population, State, Step
from evomine.evolution.breeding import Breeding
from evomine.evolution.cga import CGA
from evomine.evolution.chemotaxis import Heading, chemotaxis, swarming, swim_on
from evomine.evolution.crossover import one_point_crossover, sbx_crossover, two_point_crossover, uniform_crossover
from evomine.evolution.differential import DE
from evomine.evolution.driver import History, Outcome, minimize
from evomine.evolution.foraging import BacterialForaging
from evomine.evolution.genetic import GA, NSGA2
from evomine.evolution.mutation import bit_mutation, gaussian_mutation, polynomial_mutation
from evomine.evolution.selection import elite, pareto_elite, rank_selection, roulette_selection, tournament_selection
from evomine.evolution.spaces import AbstractSpace, Bits, Box
from evomine_kernels.pareto import crowding_distance, pareto_ranks

__all__ = [
    "CGA", "DE", "GA", "NSGA2", "AbstractAlgorithm", "AbstractSpace", "BacterialForaging", "Bits", "Box", "Breeding",
    "Heading", "History", "Outcome", "Population", "State", "Step", "bit_mutation", "chemotaxis", "crowding_distance",
    "elite", "gaussian_mutation", "minimize", "one_point_crossover", "pareto_elite", "pareto_ranks",
    "polynomial_mutation", "rank_selection", "roulette_selection", "sbx_crossover", "swarming", "swim_on",
    "tournament_selection", "two_point_crossover", "uniform_crossover",
]  # fmt: skip
