#pragma once

#define MXBASE_VERSION "0.1.0"
