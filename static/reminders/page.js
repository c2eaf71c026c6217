// The Reminders page: keeps the list up to date.

import "../desktop/offer.js";
import { keepFresh } from "../desktop/refreshing.js";

keepFresh("reminders");
