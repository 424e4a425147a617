"""Draws TEAM problem 20. Usage: draw_pole.py FIELD.vtu PICTURE.png

The forces are from the reports 1000.json, 3000.json and so on in the working directory.
"""

import json
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import meshio
import numpy as np

# Newtons on the whole pole, by ampere-turns.
MEASURED = {1000: 8.1, 3000: 54.4, 4500: 75.0, 5000: 80.1}

field_file, picture_file = sys.argv[1:]
figure, (section, curve) = plt.subplots(1, 2, figsize=(8, 4), layout="constrained")

mesh = meshio.read(field_file)
x, y, z = 1000 * mesh.points.T
corners = mesh.cells_dict["tetra"]
on_plane = np.abs(y[corners]) < 1e-6
has_face = on_plane.sum(axis=1) == 3
faces = corners[has_face][on_plane[has_face]].reshape(-1, 3)
size = np.linalg.norm(mesh.cell_data_dict["flux_density"]["tetra"][has_face], axis=1)
for side in (1, -1):
    colours = section.tripcolor(side * x, z, faces, facecolors=size, vmin=0, vmax=2.2)
section.set(aspect="equal", xlim=(-75, 75), ylim=(-10, 160), xlabel="x (mm)", ylabel="z (mm)")
figure.colorbar(colours, label="flux density (T)")

reports = {int(path.stem): json.loads(path.read_text()) for path in Path().glob("[0-9]*.json")}
currents = sorted(reports)
pulls = [-4 * reports[current]["forces"]["pole"][2] for current in currents]
curve.plot([0, *currents], [0, *pulls], ".-", label="Yoke")
curve.plot(list(MEASURED), list(MEASURED.values()), "ko", fillstyle="none", label="measured")
curve.set(xlabel="ampere-turns", ylabel="pull on the pole (N)")
curve.legend()
figure.savefig(picture_file, dpi=90)
