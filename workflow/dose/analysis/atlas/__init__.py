"""The atlas: every map that the report's reader can ask for, computed ahead and packed."""
