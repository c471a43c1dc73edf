# Settings of the machine, with their defaults. Pass the file with --settings, or name it in MXBASE_SETTINGS.
# Paths are relative to this file.
log_level: info     # debug, info, warning, error or off
log_file: ""        # log lines are appended here, besides going to standard error
threads: 0          # workers; 0 is one for each core that the process may use
pool_cap_mb: 0      # the most that the device's memory pool may hold; 0 is no cap
model_folders: []   # searched for cards and weights, after the folders of MXBASE_MODEL_PATH
