"""Ways to spread one solve over ranks and devices."""

from dataclasses import dataclass

from program import Yoke, placement, usable_gpus

STRATEGIES = ("levels", "overlap", "parts")


@dataclass
class Place:
    name: str
    options: tuple
    ranks: tuple = ()

    def __str__(self):
        return self.name

    def program(self, folder):
        return Yoke(folder, self.options, self.ranks)


def cpu_ranks(count):
    return Place(f"{count}_ranks", ("--device", "cpu", "--threads", 1), ((),) * count)


def sharing(gpu, strategy, ranks=0):
    """Both devices work even on a small system, whatever their measured speeds."""
    split = placement(gpu_min_rows=500) if strategy == "levels" else placement(gpu_share=0.625)
    options = ("--device", f"cpu+{gpu}", "--threads", 1, *placement(strategy=strategy), *split)
    name = f"{gpu}_{strategy}" + (f"_{ranks}_ranks" if ranks else "")
    return Place(name, options, ((),) * ranks)


def unlike_ranks(*devices):
    ranks = tuple(("--device", device) for device in devices)
    return Place("_beside_".join(devices), ("--threads", 1), ranks)


def in_one_process():
    places = [sharing(gpu, strategy) for gpu in usable_gpus() for strategy in STRATEGIES]
    return [*places, Place("two_debug_devices", ("--device", "debug:0+debug:1"))]


def under_launcher():
    places = [cpu_ranks(count) for count in (2, 3, 4)]
    for gpu in usable_gpus():
        places += [sharing(gpu, strategy, ranks=2) for strategy in STRATEGIES]
        places.append(unlike_ranks("cpu", gpu))
    return places
