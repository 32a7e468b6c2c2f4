#pragma once

#include <stdexcept>
#include <string>

namespace assay {

/// The program's exit statuses. An interrupted run exits with 128 + the signal instead.
enum class ExitStatus { passed = 0, failed = 1, bad_input = 2, environment = 3 };

/// An error whose message is meant for the user.
class Error : public std::runtime_error {
 public:
  Error(ExitStatus status, const std::string& message)
      : std::runtime_error(message), status_(status) {}
  ExitStatus status() const { return status_; }

 private:
  ExitStatus status_;
};

/// The user's input is invalid on any machine.
class InputError : public Error {
 public:
  explicit InputError(const std::string& message) : Error(ExitStatus::bad_input, message) {}
};

/// The user's input is valid, but this machine cannot run it.
class EnvironmentError : public Error {
 public:
  explicit EnvironmentError(const std::string& message) : Error(ExitStatus::environment, message) {}
};

/// A library gave up waiting for other ranks.
class TimeoutError : public EnvironmentError {
 public:
  using EnvironmentError::EnvironmentError;
};

/// The exit status for an exception. Standard library exceptions, such as a failed allocation,
/// count as environment errors.
inline ExitStatus status_of(const std::exception& exception) {
  const auto* error = dynamic_cast<const Error*>(&exception);
  return error != nullptr ? error->status() : ExitStatus::environment;
}

}  // namespace assay
