#include "harness/tables.hpp"

#include <algorithm>
#include <iomanip>
#include <optional>
#include <sstream>

namespace bench {
namespace {

using Row = std::vector<std::string>;
using Seconds = std::optional<double>;

Seconds time_of(RaceTimes const& times, std::string const& contestant) {
  auto const found = times.find(contestant);
  return found == times.end() ? Seconds{} : found->second;
}

Seconds fastest_of(RaceTimes const& times, std::vector<std::string> const& contestants) {
  Seconds fastest;
  for (std::string const& contestant : contestants) {
    if (Seconds const time = time_of(times, contestant)) fastest = std::min(*time, fastest.value_or(*time));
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

void print_comparison(std::ostream& out, std::vector<Race> const& races, Roles const& roles, Times const& times) {
  Row header{"workload", roles.subject + " time", roles.baseline + " time", roles.subject};
  header.insert(header.end(), roles.peers.begin(), roles.peers.end());
  header.push_back("fastest peer / " + roles.subject);

  std::vector<Row> rows;
  for (Race const& race : races) {
    if (!times.contains(race.name)) continue;
    RaceTimes const& timed = times.at(race.name);
    Seconds const subject = time_of(timed, roles.subject), baseline = time_of(timed, roles.baseline);
    Row& row = rows.emplace_back(Row{race.name, duration(subject), duration(baseline), ratio(subject, baseline)});
    for (std::string const& peer : roles.peers) row.push_back(ratio(time_of(timed, peer), baseline));
    row.push_back(ratio(fastest_of(timed, roles.peers), subject));
  }
  print_table(out, "Each library's column is its time over the " + roles.baseline + " time.", header, rows, 1);
}

void print_duels(std::ostream& out, std::vector<Race> const& races, Times const& times) {
  std::string const& other = races.at(0).lanes.at(1).contestant;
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

void print_twins(std::ostream& out, std::vector<Race> const& races, Times const& times) {
  std::vector<Row> rows;
  for (Race const& race : races) {
    if (!times.contains(race.name)) continue;
    std::string const& twin_name = race.lanes.at(1).contestant;
    Seconds const plain = time_of(times.at(race.name), race.lanes.at(0).contestant);
    Seconds const twin = time_of(times.at(race.name), twin_name);
    rows.push_back({race.name, twin_name, duration(plain), duration(twin), ratio(twin, plain)});
  }
  print_table(out, "The plain way, and its twin: another tensor type, or an automatic Jacobian.",
              {"workload", "twin", "plain time", "twin time", "twin / plain"}, rows, 2);
}

}  // namespace bench
