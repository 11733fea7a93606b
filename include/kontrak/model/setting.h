/* A value of a loaded contract. */
#pragma once

#include "kontrak/data/value.h"

/* Whether the contract gives it, and does not leave it to the default. */
bool setting_is_stated(const struct value *setting);
