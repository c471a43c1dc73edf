#pragma once

#include <memory>

#include "MxBase/Pipeline/Scheduler/Job.h"

namespace MxBase {

/// Stands before an ordered stage, and lets jobs through when it is their turn. Not thread-safe.
class Gate {
 public:
  virtual ~Gate() = default;

  /// Announces a source before its first job.
  virtual void Expect(const Feed& /*feed*/) {}
  virtual void Arrive(JobPointer job) = 0;
  /// A job whose turn it is, or null.
  virtual JobPointer Take() = 0;
  /// The stage has finished with a job that Take gave.
  virtual void Leave(Job& job) = 0;
};

/// Each source's jobs in their order, one at a time.
std::unique_ptr<Gate> MakePerSourceGate();

/// One job at a time. It waits for the next job of every file and takes the earliest, so that the order does not depend
/// on timing; live sources pass as they come. It gives each job a ticket.
std::unique_ptr<Gate> MakeMergingGate();

/// One job at a time, by the tickets of an earlier gate. A second merge could wait for frames that the first holds
/// back.
std::unique_ptr<Gate> MakeTicketGate();

}  // namespace MxBase
