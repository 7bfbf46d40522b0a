# The demo's history, all made up. Three projects: `bookshelf`, a lending library's API in Python;
# `storefront`, a web shop in TypeScript; and `courier`, a webhook sender in Go.
#
# A step names a method of the scripts in script.py, with its argument or a list of them. Besides:
#   fail      a command that exits with 1, and its output
#   summary   a marked summary as a reply; `compact` puts one in a compaction
#   subagent  its name, task and steps
#   pull_request  the number and title of one that the session opens
#   merge     the subject with which somebody squashes the branch an hour later. No transcript tells of it
#   release   a tag that somebody puts on main
#
# A session's id comes from its place in this file, and the docs name some: add new ones at the end.

- project: bookshelf
  days_ago: 24
  at: "09:40:00"
  branch: holds
  steps:
    - prompt: Members keep asking to reserve books that are out on loan. Plan how holds should work.
    - shell: ["rg -l Loan bookshelf", "bookshelf/loans.py\nbookshelf/models.py"]
    - plan: |
        # Add holds as one queue for each title

        ## Context
        Members want any copy of a title, so a queue for each copy would leave books idle on the shelf.

        ## Steps
        1. Add a `holds` table, ordered by the time of the request.
        2. Offer a returned copy to the first member in the queue.
    - edit: bookshelf/models.py
    - edit: bookshelf/holds.py
    - edit: tests/test_holds.py
    - shell: [uv run pytest, 84 passed in 6.12s]
    - commit: |
        Let members place a hold on a title

        A queue for each title hands the next returned copy to whoever has waited longest.
    - pull_request: [31, Let members place holds]
    - reply: Added holds, with `POST /titles/{id}/holds` to join the queue. A returned copy goes to the member who has waited longest.
    - title: Add holds for books on loan

- project: storefront
  days_ago: 23
  at: "14:10:00"
  steps:
    - prompt: A customer was charged 59.96 for a basket that showed 59.97. Find out why.
    - fail:
        - npm test -- basket
        - "FAIL src/basket/total.test.ts > three items at 19.99\nAssertionError: expected 5996 to be 5997"
    - reply: The total is a cent short because `basketTotal` multiplies prices as floats and then truncates.
    - edit: src/basket/total.ts
    - shell: [npm test -- basket, Tests  18 passed (18)]
    - prompt: Good. Always keep money in integer cents, and format it only for display.
    - edit: src/money.ts
    - commit: |
        Compute basket totals in cents

        Truncating a float lost a cent, so the charge could differ from the price on screen.
    - reply: Moved all price arithmetic to integer cents, and `formatMoney` is now the only place that divides by 100.
    - title: Fix the missing cent in basket totals

- project: courier
  agent: codex
  days_ago: 21
  at: "11:05:00"
  steps:
    - prompt: Sign outgoing webhooks, so that receivers can tell they came from us.
    - edit: internal/sign/sign.go
    - edit: internal/deliver/client.go
    - shell: [go test ./..., "ok  \tcourier/internal/deliver\t0.41s\nok  \tcourier/internal/sign\t0.02s"]
    - commit: |
        Sign webhooks with HMAC-SHA256

        The timestamp is part of the signed text, so a captured request cannot be replayed later.
    - reply: Added a `Courier-Signature` header to every delivery. I chose HMAC over Ed25519 because every receiver's standard library can verify it.

- project: bookshelf
  days_ago: 20
  at: "10:15:00"
  branch: holds
  steps:
    - prompt: Holds that nobody picks up block the queue. Make them expire.
    - ask:
        - How long should a copy wait on the pickup shelf?
        - [Three days, Five opening days, Two weeks]
        - Five opening days
    - edit: bookshelf/holds.py
    - edit: bookshelf/opening_days.py
    - shell: [uv run pytest, 91 passed in 6.40s]
    - commit: |
        Expire holds after five opening days

        Counting calendar days would punish members whose book arrives just before a holiday.
    - reply: Holds now expire after five opening days, and the copy passes to the next member in the queue.
    - title: Expire holds that are not picked up
    - merge: "Let members place holds (#31)"
    - release: v1.4.0

- project: storefront
  days_ago: 18
  at: "15:30:00"
  steps:
    - prompt: The product page takes four seconds on a phone. Where does the time go?
    - subagent:
        name: Explore
        task: Measure the product page
        steps:
          - prompt: Build the shop and list the largest assets that the product page loads.
          - shell: [npm run build, "dist/product.js  88 kB\ndist/gallery/*.png  5.4 MB\nbuilt in 7.9s"]
          - reply: The gallery loads six full-size PNG files, 5.4 MB in all, before the first paint.
    - edit: src/product/Gallery.tsx
    - edit: vite.config.ts
    - shell: [npm test, Tests  142 passed (142)]
    - commit: |
        Serve product photos as resized WebP

        Six full-size photos were 95% of the page's weight, and five of them start off screen.
    - reply: Replaced the gallery's PNG files with resized WebP images, which takes the page from 5.6 MB to 310 kB.
    - title: Speed up the product page

- project: courier
  days_ago: 17
  at: "09:20:00"
  steps:
    - prompt: When a receiver comes back after an outage we knock it over again with retries. Spread them out.
    - edit: internal/retry/backoff.go
    - shell: [go test ./..., "ok  \tcourier/internal/retry\t0.08s"]
    - commit: |
        Add jitter to the retry backoff

        Deliveries that failed together were all retried in the same second.
    - summary:
        overview: Added jitter to the retry backoff, so that a receiver is not flooded when it recovers. Delays now double up to one hour.
        decisions:
          - Capped the retry delay at one hour, so that a recovered receiver catches up the same morning (auto)
        discoveries:
          - Receivers behind a CDN answer 429 with `Retry-After` as a date, not as seconds

- project: bookshelf
  agent: codex
  days_ago: 15
  at: "16:45:00"
  steps:
    - prompt: The catalogue import stopped halfway last night. Get it running again.
    - fail:
        - uv run bookshelf import data/catalogue.csv
        - "Traceback (most recent call last):\n  File \"bookshelf/isbn.py\", line 14, in check_digit\nValueError: invalid literal for int() with base 10: 'X'"
    - reply: The import stops because an ISBN-10 can end in X, which `check_digit` reads as a number.
    - edit: bookshelf/isbn.py
    - shell: [uv run bookshelf import data/catalogue.csv, "Imported 12,408 titles"]
    - commit: |
        Accept X as an ISBN-10 check digit

        One older book in eleven has it, and the first of them stopped the import.
    - reply: Fixed the ISBN check, and the import now loads all 12,408 titles.

- project: storefront
  days_ago: 13
  at: "10:00:00"
  branch: guest-checkout
  steps:
    - prompt: A third of our customers leave at the sign-up form. Let them check out as guests.
    - ask:
        - When should a guest be offered an account?
        - [Before payment, On the confirmation page, Never]
        - On the confirmation page
    - edit: src/checkout/Contact.tsx
    - edit: src/checkout/order.ts
    - fail: &no-payment-mock [npm run test:e2e, "Error: connect ECONNREFUSED 127.0.0.1:12111\n  4 failed"]
    - reply: The checkout tests fail because the payment mock on port 12111 is not running.
    - shell: &start-payment-mock [docker start payment-mock, payment-mock]
    - shell: [npm run test:e2e, 11 passed (38.2s)]
    - commit: |
        Allow checkout without an account

        An order needs only an email address, and the sign-up form was where most baskets were abandoned.
    - pull_request: [52, Add guest checkout]
    - reply: Added guest checkout. The confirmation page offers to turn the order into an account.
    - title: Add guest checkout
    - merge: "Add guest checkout (#52)"

# Leaves a problem open that a later session resolves, so it is never filed.
- project: courier
  days_ago: 11
  at: "13:30:00"
  branch: durable-queue
  steps:
    - prompt: We lose queued webhooks on every deploy. Let's use Postgres for the queue instead of adding Redis.
    - edit: migrations/004_deliveries.sql
    - edit: internal/queue/postgres.go
    - shell: [go test ./..., "ok  \tcourier/internal/queue\t1.92s"]
    - commit: |
        Keep the delivery queue in Postgres

        The in-memory queue dropped whatever was waiting when the process stopped.
    - pull_request: [18, Keep webhooks across deploys]
    - reply: The queue now survives a restart. A worker that is stopped between sending and saving will send that webhook again.
    - compact:
        overview: Moved the delivery queue from memory to Postgres, so that deploys no longer lose webhooks. A restart in mid-delivery can now send one twice.
        decisions:
          - Use Postgres for the queue instead of adding Redis (human)
        problems:
          - A restart during a delivery sends the same webhook twice (unresolved)
        discoveries:
          - "`FOR UPDATE SKIP LOCKED` lets several workers share the queue without blocking each other"

# The payment mock again: two sessions of one project are an observation, not yet a pattern.
- project: storefront
  agent: codex
  days_ago: 10
  at: "11:20:00"
  steps:
    - prompt: A declined card empties the checkout form. Keep what the customer typed.
    - edit: src/checkout/Payment.tsx
    - fail: *no-payment-mock
    - shell: *start-payment-mock
    - shell: [npm run test:e2e, 12 passed (41.0s)]
    - commit: |
        Keep the checkout form after a declined card

        Showing the error remounted the form, and customers had to type their address again.
    - reply: The checkout form now keeps its values after a declined card, and shows the bank's reason next to the card field.

# Crosses midnight, and so is summarized on two days.
- project: bookshelf
  days_ago: 9
  at: "23:53:00"
  steps:
    - prompt: Members are getting overdue notices tonight for books that are due tomorrow.
    - shell: ["rg -n 'utcnow' bookshelf", "bookshelf/notices.py:31:    today = datetime.utcnow().date()"]
    - edit: bookshelf/notices.py
    - shell: [uv run pytest, 97 passed in 6.85s]
    - commit: |
        Judge due dates in the library's time zone

        The notice job took the date from UTC, where the next day had already begun.
    - reply: The root cause was that `notices.py` took today's date from UTC instead of the library's time zone.
    - prompt: Now take back the late fees that those early notices charged.
    - edit: bookshelf/commands/waive_fees.py
    - shell: [uv run bookshelf waive-fees --early-notices, Waived 37 fees]
    - commit: |
        Add a command to waive fees from early notices

        Thirty-seven members were charged for books that were not yet due.
    - reply: Added `bookshelf waive-fees` and ran it, which cleared the fees of all 37 members.

- project: storefront
  days_ago: 7
  at: "14:00:00"
  steps:
    - prompt: Can someone get through checkout with only a keyboard? Fix what stops them.
    - todos:
        Return focus to the basket button when the drawer closes: in_progress
        Label the quantity steppers: pending
        Announce payment errors to screen readers: pending
    - edit: src/basket/Drawer.tsx
    - edit: src/basket/Quantity.tsx
    - shell: [npm test, Tests  151 passed (151)]
    - todos:
        Return focus to the basket button when the drawer closes: completed
        Label the quantity steppers: completed
        Announce payment errors to screen readers: pending
    - commit: |
        Make the basket usable by keyboard

        Closing the drawer sent focus to the top of the page, forty tab stops from checkout.
    - reply: The basket drawer now returns focus to its button, and the quantity steppers have labels.
    - title: Make checkout work by keyboard

# Port 5432 is taken, here and in two more sessions: a pattern across two projects.
- project: bookshelf
  days_ago: 6
  at: "09:30:00"
  branch: search
  steps:
    - prompt: Searching for "Garcia Marquez" finds nothing, because of the accents. Make search forgiving.
    - fail: &port-taken
        - docker compose up -d db
        - "Error response from daemon: listen tcp4 0.0.0.0:5432: bind: address already in use"
    - reply: The container cannot start because the system's own PostgreSQL service holds port 5432.
    - shell: &free-port [sudo systemctl stop postgresql]
    - shell: [docker compose up -d db, Container bookshelf-db-1  Started]
    - edit: migrations/0019_unaccent.py
    - edit: bookshelf/search.py
    - shell: [uv run pytest, 103 passed in 7.31s]
    - commit: |
        Ignore accents in catalogue search

        Most members type names without them, and found no books by those authors.
    - pull_request: [34, Make catalogue search ignore accents]
    - reply: Search now ignores accents in titles and authors, and still uses the index.
    - title: Make catalogue search ignore accents
    - merge: "Make catalogue search ignore accents (#34)"

- project: courier
  days_ago: 5
  at: "10:45:00"
  branch: durable-queue
  steps:
    - prompt: Back to the duplicate webhooks after a restart. I want that closed before we release.
    - plan: |
        # Drain workers on shutdown

        ## Context
        Duplicates come from deploys, which stop a worker between sending a webhook and saving the result.

        ## Steps
        1. On SIGTERM, take no new deliveries and wait up to 20 seconds for those in flight.
        2. Send an `Idempotency-Key`, so that receivers can spot a repeat after a crash.
    - edit: cmd/courier/main.go
    - edit: internal/deliver/client.go
    - shell: [go test ./..., "ok  \tcourier/internal/deliver\t0.52s\nok  \tcourier/internal/queue\t2.10s"]
    - commit: |
        Finish deliveries in flight before exiting

        A worker that was stopped in mid-delivery sent its webhook again after the restart.
    - summary:
        overview: Workers now finish their deliveries before the process exits. Each webhook also carries an idempotency key, in case of a crash.
        decisions:
          - Drain workers on shutdown, waiting up to 20 seconds for deliveries in flight (human)
        problems:
          - A restart during a delivery sends the same webhook twice (resolved)
    - merge: "Keep webhooks across deploys (#18)"
    - release: v0.9.0

- project: storefront
  days_ago: 4
  at: "15:10:00"
  branch: discount-codes
  steps:
    - prompt: Marketing wants discount codes for the spring sale, both percentages and fixed amounts.
    - ask:
        - Can a customer combine discount codes?
        - [One code for each order, Any number of codes]
        - One code for each order
    - edit: src/discounts/apply.ts
    - edit: src/checkout/Summary.tsx
    - shell: [npm test, Tests  166 passed (166)]
    - commit: |
        Apply discount codes at checkout

        The discount is spread over the order's lines, because tax is worked out for each line.
    - pull_request: [57, Add discount codes]
    - reply: Discount codes work at checkout. Refunds do not know about them yet, and codes can only be created in SQL.
    - compact:
        overview: Added percentage and fixed-amount discount codes to checkout. Refunds and the admin area do not handle them yet.
        decisions:
          - Allow one discount code for each order (human)
        problems:
          - Refunding one item of a discounted order pays back its full price (unresolved)
        discoveries:
          - The payment provider rejects a charge of zero, so a fully discounted order must skip payment
        incomplete:
          - Add an admin page for creating and expiring discount codes

- project: bookshelf
  agent: codex
  days_ago: 3
  at: "11:00:00"
  steps:
    - prompt: The loans page is slow for members with a long history. Profile it and fix the worst part.
    - fail: *port-taken
    - shell: *free-port
    - shell: [docker compose up -d db, Container bookshelf-db-1  Started]
    - edit: bookshelf/loans.py
    - shell: [uv run pytest, 105 passed in 7.02s]
    - commit: |
        Load a member's loans in one query

        The page fetched each title separately, which took 412 queries for our keenest reader.
    - reply: Replaced 412 queries with one join, and the loans page now loads in 60 ms instead of 1.9 s.

- project: courier
  days_ago: 2
  at: "13:15:00"
  branch: dead-letters
  steps:
    - prompt: After the last retry a webhook just vanishes. Keep those, and let support replay them.
    - edit: migrations/005_dead_letters.sql
    - edit: internal/queue/dead.go
    - shell: [go test ./..., "ok  \tcourier/internal/queue\t2.31s"]
    - commit: |
        Keep webhooks that ran out of retries

        Support had no way to tell a customer which events they had missed.
    - prompt: Keep dead letters for 30 days, since that is what the contracts promise. We'll stop there for today.
    - edit: internal/queue/dead.go
    - summary:
        overview: Webhooks that run out of retries are now kept for 30 days. Replaying them is still to be built.
        decisions:
          - Keep dead letters for 30 days, since that is what the contracts promise (human)
        incomplete:
          - Add a `courier replay` command that sends dead letters again

- project: bookshelf
  days_ago: 1
  at: "10:20:00"
  branch: renewals
  steps:
    - prompt: Let members renew a loan online, twice at most. Never edit a migration that has been merged.
    - edit: migrations/0020_renewals.py
    - edit: bookshelf/loans.py
    - shell: [uv run pytest, 112 passed in 7.44s]
    - commit: |
        Let members renew a loan twice

        Renewals were half of all calls to the front desk.
    - pull_request: [35, Let members renew loans online]
    - reply: Members can renew a loan twice. Renewing does not look at the hold queue, so it can keep a waiting member from their book.
    - compact:
        overview: Added online renewals, limited to two for each loan. They do not yet respect holds.
        decisions:
          - A renewal runs from the old due date, so that renewing early costs no days (auto)
          - Never edit a migration that has been merged (human)
        problems:
          - A loan can be renewed while another member has a hold on the title (unresolved)

- project: storefront
  days_ago: 1
  at: "16:05:00"
  branch: order-emails
  steps:
    - prompt: Customers keep writing to ask where their parcel is. Email them when an order ships.
    - edit: src/emails/Shipped.tsx
    - edit: src/orders/ship.ts
    - shell: [npm test, Tests  171 passed (171)]
    - reply: Added an email with the tracking link, which is sent when the warehouse marks an order as shipped.
    - recap: The shipping email is written and its tests pass. Next, check the layout of the shipping email in Outlook.
    - title: Email customers when an order ships

- project: courier
  days_ago: 0
  at: "08:50:00"
  steps:
    - prompt: I'd like to hear about a growing queue before our customers do. Export a metric for it.
    - fail: *port-taken
    - shell: *free-port
    - shell: [docker compose up -d db, Container courier-db-1  Started]
    - edit: internal/metrics/queue.go
    - shell: [go test ./..., "ok  \tcourier/internal/metrics\t0.05s"]
    - commit: |
        Export the age of the oldest waiting delivery

        The queue's length jumps with every batch, but its age only grows when we fall behind.
    - reply: Added the gauge `courier_queue_age_seconds`, with an alert when it stays above five minutes.
    - title: Alert when the delivery queue falls behind

# A pull request that is closed unmerged.
- project: bookshelf
  agent: codex
  days_ago: 12
  at: "14:20:00"
  branch: search-server
  steps:
    - prompt: Try moving catalogue search to a search server, and measure it.
    - edit: bookshelf/search_server.py
    - shell: [uv run pytest, 95 passed in 9.80s]
    - commit: |
        Index the catalogue in a search server

        This is a trial, to compare it with the database's own search.
    - pull_request: [33, Move catalogue search to a search server]
    - reply: A search takes 9 ms instead of 14, and the server needs 2 GB of memory.
    - prompt: That is not worth another service. Close it.
    - shell: [gh pr close 33, "Closed pull request #33"]
    - reply: Closed the pull request.

# Does a to-do that an earlier session left, so the commit closes that loose end.
- project: storefront
  agent: copilot
  days_ago: 6
  at: "11:40:00"
  steps:
    - prompt: A blind customer did not hear that her card was declined. Fix that.
    - edit: src/checkout/Payment.tsx
    - shell: [npm test, Tests  153 passed (153)]
    - commit: |
        Announce payment errors to screen readers

        The message appeared outside any live region, so nothing was read out.
    - reply: Payment errors are now in a live region, and focus moves to the card field.

# Takes over a branch from another agent. Its second prompt is in no summary, and only a search finds it.
- project: storefront
  agent: copilot
  days_ago: 2
  at: "09:45:00"
  branch: discount-codes
  steps:
    - prompt: Carry on with the discount codes. An expired one is still accepted.
    - edit: src/discounts/apply.ts
    - shell: [npm test, Tests  168 passed (168)]
    - commit: |
        Reject expired discount codes

        The expiry date was stored, and nothing read it.
    - reply: An expired code is now rejected, with the day on which it ran out.
    - prompt: For the record, Ingrid in finance signs off refunds, so she has to see this before the sale.
    - shell: ["gh pr edit 57 --add-reviewer ingrid", "https://git.example.com/demo/storefront/pull/57"]
    - reply: Asked Ingrid to review the pull request.
    - prompt: Sum it up for whoever comes next.
    - summary:
        overview: Expired discount codes are now rejected, and the pull request has a reviewer.
