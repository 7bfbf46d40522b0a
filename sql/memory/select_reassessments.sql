FROM raw.standing_reassessments;
