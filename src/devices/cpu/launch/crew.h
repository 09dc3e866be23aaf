#pragma once

namespace weft::cpu {

/// The threads that can share one command's work.
class Crew {
 public:
  /// Work that any number of threads may join. Each call of `run` claims pieces until none is left.
  struct Job {
    /// `seat` is below the crew's size, and no two calls have the same. A thread keeps its seat where it can.
    virtual void run(unsigned seat) noexcept = 0;

   protected:
    ~Job() = default;
  };

  virtual unsigned size() const = 0;

  /// Runs the job on the calling thread and on up to `threads - 1` others, and returns when every call that
  /// began has ended. Never waits for a thread that has not begun.
  virtual void share(Job& job, unsigned threads) = 0;

 protected:
  ~Crew() = default;
};

}  // namespace weft::cpu
