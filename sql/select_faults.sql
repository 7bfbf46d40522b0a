FROM faults;
