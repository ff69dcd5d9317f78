//! Firedrill's episodes, scoring and run folders
