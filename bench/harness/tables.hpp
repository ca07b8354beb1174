// The results as Markdown. A table with no timed row is not printed.
#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "harness/race.hpp"

namespace bench {

struct Roles {
  std::string subject;
  std::string baseline;
  std::vector<std::string> peers;
};

// The subject's time, each implementation's over the baseline's, and the fastest peer's over the subject's. The last
// has its geometric mean and its median below.
void print_comparison(std::ostream& out, std::string const& caption, std::vector<Race> const& races, Roles const& roles,
                      Times const& times);

// For races of two lanes, a plain form and then its variant: both times and their ratio.
void print_overheads(std::ostream& out, std::vector<Race> const& races, Times const& times);

// For races between tenet and one peer.
void print_against_peer(std::ostream& out, std::vector<Race> const& races, Times const& times);

// For the races of one family of ops, which are named `op.case`: a row for each op, and a column for each case.
void print_family(std::ostream& out, std::string const& family, std::vector<Race> const& races, Times const& times);

// For all the families: their means, and how many races libtorch wins clearly.
void print_families(std::ostream& out, std::map<std::string, std::vector<Race>> const& families, Times const& times);

// What `measure_footprints` found for tenet and libtorch.
void print_footprints(std::ostream& out, Times const& bytes);

}  // namespace bench
