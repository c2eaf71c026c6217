// The desktop's service worker. It only receives pushes: no page lies within its scope.

import { receivePushes } from "../shared/push-events.js";

receivePushes("/");
