#include "harness/tables.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <optional>
#include <sstream>

namespace bench {
namespace {

using Row = std::vector<std::string>;
using Seconds = std::optional<double>;

Seconds time_of(RaceTimes const& times, std::string const& implementation) {
  auto const found = times.find(implementation);
  return found == times.end() ? Seconds{} : found->second;
}

Seconds fastest_of(RaceTimes const& times, std::vector<std::string> const& implementations) {
  Seconds fastest;
  for (std::string const& implementation : implementations) {
    if (Seconds const time = time_of(times, implementation)) fastest = std::min(*time, fastest.value_or(*time));
  }
  return fastest;
}

std::string number(double value) {
  int const decimals = value < 10 ? 2 : value < 100 ? 1 : 0;
  std::ostringstream text;
  text << std::fixed << std::setprecision(decimals) << value;
  return text.str();
}

std::string duration(Seconds time) {
  if (!time) return "-";
  if (*time < 1e-6) return number(*time * 1e9) + " ns";
  if (*time < 1e-3) return number(*time * 1e6) + " us";
  return number(*time * 1e3) + " ms";
}

std::string ratio(Seconds time, Seconds base) { return time && base ? number(*time / *base) : "-"; }

double geometric_mean(std::vector<double> const& values) {
  double total = 0;
  for (double const value : values) total += std::log(value);
  return std::exp(total / static_cast<double>(values.size()));
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

// libtorch's time over tenet's, if both were timed.
std::optional<double> lead_in(Race const& race, Times const& times) {
  if (!times.contains(race.name) || times.at(race.name).size() < 2) return {};
  return times.at(race.name).at("libtorch") / times.at(race.name).at("tenet");
}

// Pads the cells, so that the table also reads well in a terminal. The first `label_columns` are aligned left.
void print_table(std::ostream& out, std::string const& caption, Row const& header, std::vector<Row> rows,
                 std::size_t label_columns) {
  if (rows.empty()) return;
  Row rule;
  for (std::size_t column = 0; column < header.size(); ++column) {
    std::size_t width = header[column].size();
    for (Row const& row : rows) width = std::max(width, row[column].size());
    rule.push_back(std::string(width - 1, '-') + (column < label_columns ? '-' : ':'));
  }
  rows.insert(rows.begin(), {header, rule});

  out << '\n' << caption << "\n\n";
  for (Row const& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      std::string const padding(rule[column].size() - row[column].size(), ' ');
      out << "| " << (column < label_columns ? row[column] + padding : padding + row[column]) << ' ';
    }
    out << "|\n";
  }
}

}  // namespace

void print_comparison(std::ostream& out, std::string const& caption, std::vector<Race> const& races, Roles const& roles,
                      Times const& times) {
  Row header{"workload", roles.subject + " time", roles.baseline + " time", roles.subject};
  header.insert(header.end(), roles.peers.begin(), roles.peers.end());
  header.push_back("fastest peer / " + roles.subject);

  std::vector<Row> rows;
  std::vector<double> leads;
  for (Race const& race : races) {
    if (!times.contains(race.name)) continue;
    RaceTimes const& timed = times.at(race.name);
    Seconds const subject = time_of(timed, roles.subject), baseline = time_of(timed, roles.baseline);
    Row& row = rows.emplace_back(Row{race.name, duration(subject), duration(baseline), ratio(subject, baseline)});
    for (std::string const& peer : roles.peers) row.push_back(ratio(time_of(timed, peer), baseline));
    Seconds const fastest = fastest_of(timed, roles.peers);
    row.push_back(ratio(fastest, subject));
    if (fastest && subject) leads.push_back(*fastest / *subject);
  }
  print_table(out, caption + " Each library's column is its time over the " + roles.baseline + " time.", header, rows,
              1);
  if (!leads.empty())
    out << "\nOver " << leads.size() << " rows the last column has the geometric mean " << number(geometric_mean(leads))
        << " and the median " << number(median(leads)) << ".\n";
}

void print_family(std::ostream& out, std::string const& family, std::vector<Race> const& races, Times const& times) {
  Row header{"op"};
  for (char const* const pass : {"forward", "backward"})
    for (char const* const size : {".small", ".cached", ".large"})
      for (char const* const layout : {".contiguous", ".turned"}) header.push_back(std::string{pass} + size + layout);
  std::vector<Row> rows;
  for (Race const& race : races) {
    auto const lead = lead_in(race, times);
    if (!lead) continue;
    std::string const op = op_of(race.name);
    if (rows.empty() || rows.back()[0] != op) rows.emplace_back(header.size(), "-")[0] = op;
    rows.back().at(std::ranges::find(header, race.name.substr(op.size() + 1)) - header.begin()) = number(*lead);
  }
  print_table(out, "libtorch's time over tenet's: " + family + ".", header, rows, 1);
}

void print_families(std::ostream& out, std::map<std::string, std::vector<Race>> const& families, Times const& times) {
  std::vector<Row> rows;
  std::vector<double> all;
  auto const add = [&](std::string const& name, std::vector<double> const& leads) {
    if (leads.empty()) return;
    rows.push_back({name, std::to_string(leads.size()), number(geometric_mean(leads)), number(median(leads)),
                    number(std::ranges::min(leads)),
                    std::to_string(std::ranges::count_if(leads, [](double lead) { return lead < 0.8; }))});
  };
  for (auto const& [family, races] : families) {
    std::vector<double> leads;
    for (Race const& race : races)
      if (auto const lead = lead_in(race, times)) leads.push_back(*lead);
    add(family, leads);
    all.insert(all.end(), leads.begin(), leads.end());
  }
  add("all", all);
  print_table(out, "libtorch's time over tenet's, for every op.",
              {"family", "rows", "geometric mean", "median", "worst", "rows under 0.8"}, rows, 1);
}

void print_against_peer(std::ostream& out, std::vector<Race> const& races, Times const& times) {
  std::string const& other = races.at(0).lanes.at(1).implementation;
  std::vector<Row> rows;
  for (Race const& race : races) {
    if (!times.contains(race.name)) continue;
    Seconds const subject = time_of(times.at(race.name), "tenet"), peer = time_of(times.at(race.name), other);
    rows.push_back({race.name, duration(subject), duration(peer), ratio(peer, subject)});
  }
  print_table(out, "The same calls in tenet and in " + other + ".",
              {"workload", "tenet time", other + " time", other + " / tenet"}, rows, 1);
}

void print_footprints(std::ostream& out, Times const& bytes) {
  std::vector<Row> rows;
  for (auto const& [name, of] : bytes)
    rows.push_back({name, number(of.at("tenet") / (1 << 20)), number(of.at("libtorch") / (1 << 20))});
  print_table(out, "Peak memory in MiB.", {"workload", "tenet", "libtorch"}, rows, 1);
}

void print_overheads(std::ostream& out, std::vector<Race> const& races, Times const& times) {
  std::vector<Row> rows;
  for (Race const& race : races) {
    if (!times.contains(race.name)) continue;
    std::string const& variant_name = race.lanes.at(1).implementation;
    Seconds const plain = time_of(times.at(race.name), race.lanes.at(0).implementation);
    Seconds const variant = time_of(times.at(race.name), variant_name);
    rows.push_back({race.name, variant_name, duration(plain), duration(variant), ratio(variant, plain)});
  }
  print_table(out, "The plain way, and its variant: the same work through a more convenient interface.",
              {"workload", "variant", "plain time", "variant time", "variant / plain"}, rows, 2);
}

}  // namespace bench
