"""The book's plots and pictures, in one style."""

from partbook.figures.cascade_plots import (
    part_portraits,
    plot_accuracy_against_time,
    plot_channels,
    plot_steps,
    plot_templates,
)
from partbook.figures.charts import plot_curves, plot_intervals, plot_specifications
from partbook.figures.class_plots import plot_errors, plot_labels, plot_precision_recall
from partbook.figures.diagrams import plot_criterion, plot_relations, plot_stages, plot_uncertainty
from partbook.figures.fusion_plots import (
    object_crops,
    plot_clouds,
    plot_lift,
    plot_maps,
    plot_objective,
    plot_plane,
    plot_rounds,
    plot_shares,
    plot_sheets,
    plot_tolerated,
)
from partbook.figures.part_plots import (
    feature_name,
    plot_clusters,
    plot_features,
    plot_gradients,
    plot_interest_points,
    plot_pairs,
    plot_part_detection,
    plot_tree,
)
from partbook.figures.photos import (
    draw_boxes,
    mark_points,
    panels,
    plot_activations,
    plot_detections,
    plot_gallery,
    plot_image,
    plot_mosaic,
)
from partbook.figures.search_plots import (
    plot_elimination,
    plot_idea,
    plot_map_to_boxes,
    plot_pyramid,
    plot_suppression,
)
from partbook.figures.style import BLUE, VERMILION, WIDTH, use_style
from partbook.figures.window_plots import plot_histograms
from partbook.figures.winnow_plots import plot_sums, plot_weights
