"""Mining explicit relations from text, and stripping their connectives."""
