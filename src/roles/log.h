#pragma once

#include "backends/log.h"
