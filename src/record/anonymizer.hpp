#pragma once

#include <map>
#include <string>

#include "record/record.hpp"

namespace assay {

/// Every host name in a valid record, in its order.
std::vector<std::string> hosts_in(Json record);

/// Takes host names, paths and logs out of records. A host has the same alias in all of them.
class Anonymizer {
 public:
  /// Gives an alias to each host. Free text may name another record's hosts, so those of all
  /// records come here first.
  void learn(const std::vector<std::string>& hosts);
  /// For a record that is valid against the schema, which it stays.
  Json anonymized(Json record) const;

 private:
  std::string without_hosts(const std::string& text) const;
  std::string cleaned(const std::string& text) const;

  std::map<std::string, std::string> aliases_;
  int hosts_ = 0;
};

}  // namespace assay
