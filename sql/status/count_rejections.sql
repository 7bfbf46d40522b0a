SELECT reason, sum(count)::BIGINT AS count FROM rejections GROUP BY reason ORDER BY count DESC, reason;
