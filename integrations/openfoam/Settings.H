#pragma once

#include <string>
#include <utility>
#include <vector>

#include "dictionary.H"

namespace Foam::yoke_foam {

/// Keys and values for `yoke_set`, in the order in which they apply.
using Settings = std::vector<std::pair<std::string, std::string>>;

/// The plug-in's defaults, and then the subdictionary `yoke` of a solver's controls.
Settings read_settings(const dictionary& controls);

}  // namespace Foam::yoke_foam
