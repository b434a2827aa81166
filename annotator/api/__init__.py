"""What `import finlabel` offers. It converts data and shows progress; `core` does the work."""
