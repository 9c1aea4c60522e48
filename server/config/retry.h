#include "config/types/retry.h"
