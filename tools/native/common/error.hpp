// The two failures that reach Python, as freshmt.errors.FreshmtError and InputError.
#pragma once

#include <stdexcept>
#include <string>

namespace freshmt {

struct Failure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct InputError : Failure {
  using Failure::Failure;
};

}  // namespace freshmt
