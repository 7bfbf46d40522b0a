FROM releases;
