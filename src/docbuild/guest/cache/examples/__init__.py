"""Replays notebooks, gallery scripts and plots for as long as all that they used is unchanged."""
