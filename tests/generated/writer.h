#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "generated/blueprint.h"
#include "generated/marked_text.h"
#include "support/text.h"

namespace weft::generated {

/// Something that may be read, and perhaps written, without a race. Its text is a pattern.
struct Place {
  enum Access {
    uniform,           // Read-only, and the same in a whole work-group.
    uniform_variable,  // The same in a whole work-group, since only all its work-items together write it.
    varying,           // Read-only.
    variable,          // Private memory.
    owned,             // Global memory that only this work-item touches.
    owned_local,       // Likewise, local memory.
  };
  Type type;
  std::string text;
  Access access = variable;
  bool has_address = true;  // A vector's component has none.

  bool is_uniform() const { return access <= uniform_variable; }
  bool is_writable() const { return access >= variable; }
};

/// An array with one element for each work-item of a group. Outside the patterns that share it, between barriers,
/// each work-item keeps to its own.
struct Tile {
  Type type;
  std::string name;
  bool is_global = false;
};

/// A statement that leaves the current one, such as `break;`.
struct Jump {
  std::string text;
  bool passes_barriers = false;  // Then all work-items must take it, or none.
};

struct Helper {
  std::string name;
  Type result;
  std::string arguments;  // A pattern.
};

/// What may be written at one point of the program.
struct Scope {
  std::vector<Place> places;
  std::vector<Tile> tiles;
  std::vector<Jump> jumps;
  std::vector<std::string> counters;  // Of the loops around.
  std::vector<std::string> bounds_tests;
  bool in_kernel = false;
  bool convergent = false;  // The whole work-group gets here together, so barriers are allowed.
  bool holds_lock = false;
  int repeats = 1;  // How often this point may run, at most.
  int depth = 0;
  int barrier_context = 0;  // The reducer moves no statement out of this.
};

/// Writes one program. Most of it comes from patterns, in which these stand for something drawn at random:
///
///   $T  the pattern's type    $U  its unsigned twin     $M  its bits, less one    $L  a literal of it
///   $e  an expression of it   $a $b  two more, each the same wherever it recurs in the pattern
///   $p  a writable place of it, the same wherever it recurs
///   $i  a uint expression     $u  a uniform one         $c  a condition           $C  a uniform one
///   $k  1 to 9                $d  -3 to 3               $j  a loop counter        $x  an index into an input
///   $#N an index below N      $I  the type of ids       $n  a number for names, the same in the whole pattern
///   $z  a floating-point expression that is often a zero of either sign, or a NaN
///
/// Other letters belong to whoever expands the pattern. No expression has a side effect.
class Writer {
 public:
  Writer(const Blueprint& blueprint, uint64_t seed);
  std::string program();

 private:
  using Holes = std::map<char, std::function<std::string()>>;

  /// Gives a variable its old value back when it goes.
  template <class T>
  class Restore {
   public:
    explicit Restore(T& variable) : variable_(variable), old_(variable) {}
    Restore(const Restore&) = delete;
    ~Restore() { variable_ = std::move(old_); }

   private:
    T& variable_;
    T old_;
  };

  struct StatementKind {
    std::string (Writer::*write)();  // Gives nothing where the scope does not allow the statement.
    int weight;
  };

  // expressions.cpp
  std::string expand(const std::string& pattern, Type type = uint_type, const Holes& holes = {});
  std::string fill_hole(char letter, Type type);
  std::string expression(Type type);
  std::string uniform_expression(Type type);
  std::string operation(Type type);
  std::string leaf(Type type);
  std::string literal(Type type);
  std::string convert(const std::string& text, Type from, Type to);
  std::string condition();
  std::string uniform_condition();
  std::string index_below(int limit);
  std::string input_index();
  std::string destination(Type type);
  std::vector<Place> places(const std::function<bool(const Place&)>& wanted) const;
  Type some_type();

  // statements.cpp
  void choose_statement_kinds();
  std::string block();
  std::string statement();
  std::string marked_statement(const std::string& text) const;
  std::string assignment();
  std::string store();
  std::string uniform_assignment();
  std::string temporary();
  std::string pointer();
  std::string atomic();
  std::string idiom();
  std::string write_increment();
  std::string write_min_max();

  // control_flow.cpp
  bool stay_convergent();
  std::string scope_condition();
  void enter_breakable();
  void enter_loop(const std::string& counter, int trips);
  std::string branch();
  std::string selection();
  std::string loop();
  std::string sweep();
  std::string jump();
  std::string tangle();

  // barriers.cpp
  bool may_synchronise() const { return blueprint_.cooperative && scope_.convergent; }
  void seal();
  std::string barrier();
  std::string exchange();
  std::string collective();
  std::string uneven_loop();

  // synchronisation.cpp
  std::string write_lock();
  std::string write_critical_section();
  std::string write_last_arrival_reduction();
  std::string expand_synchronisation(const std::string& pattern, bool is_local, Holes holes);

  // program.cpp
  std::string helper();
  std::string kernel();
  std::string coordinates();
  std::string tiles();
  std::string declaration(std::string& digest);
  void add_inputs();
  void add_outputs();
  std::string name(const char* stem) { return concat(stem, ++names_); }

  const Blueprint& blueprint_;
  Random random_;
  Scope scope_;
  std::vector<StatementKind> statement_kinds_;
  std::vector<Helper> helpers_;
  std::vector<std::string> idioms_;  // Statements on this kernel's own declarations.
  std::string id_type_;
  int lock_form_;  // One protocol and one index expression for the whole kernel, so that its locks exclude each other.
  std::string lock_index_;
  bool uses_c11_atomics_;
  int names_ = 0;
  int statements_left_ = 0;
  int expression_depth_ = 0;  // How many more levels an expression may have.
  bool uniform_only_ = false;
};

}  // namespace weft::generated
