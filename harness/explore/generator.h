/* Random plots. They follow from the seed and the contract alone, never from what the target did. */
#pragma once

#include "kontrak/client/run.h"
#include "plot.h"

struct generator;

struct generator *generator_new(struct arena *arena, const struct run *run, const struct topic *topic,
                                uint64_t seed);
struct plot generator_next(struct generator *generator);
/* The shortest that there is: the request, or the first event. */
struct plot generator_control(const struct generator *generator);
/* How many different moves it has. */
size_t generator_breadth(const struct generator *generator);

/* Notes that the plot has been judged. Returns how many of its pairs had not been. */
size_t generator_cover(struct generator *generator, const struct plot *plot);

/* Spreads the bits of a seed. */
uint64_t seed_mix(uint64_t seed, uint64_t with);
