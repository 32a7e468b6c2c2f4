#pragma once

#include "formats/logs/log.hpp"

// Lines that HPL's tables and HPL-MxP's blocks share.

namespace assay::logs {

/// "||Ax-b||_oo/(...)= 5.3e-03 ...... PASSED", of which HPL 1.0 prints three kinds.
bool is_residual(const Line& line);
/// Whether it is written as in NVIDIA's HPL-MxP.
bool is_of_a_block(const Line& residual);
void read_residual(const Line& line, const Json& threshold, Json& record);

/// "||A||_oo . . . = 23224.8"
void read_norm(const Line& line, Json& record);

/// Returns whether all four are counts.
bool put_shape(Json& record, const Json& n, const Json& nb, const Json& p, const Json& q);

/// What Assay's own reports add: "Assay settings: backend cuda precision fp16".
void read_assays_settings(const Line& line, Json& record);

}  // namespace assay::logs
