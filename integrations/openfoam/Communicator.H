#pragma once

#include "label.H"

namespace Foam::yoke_foam {

/// What `yoke_set_communicator` takes for one of OpenFOAM's communicators. It ends the run if Yoke
/// and OpenFOAM do not use the same MPI library.
int handle_of_communicator(label communicator);

}  // namespace Foam::yoke_foam
